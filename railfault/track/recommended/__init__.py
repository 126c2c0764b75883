"""Our model: each segment's trend, corrected on the outcomes."""

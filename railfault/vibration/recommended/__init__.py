"""Our model."""

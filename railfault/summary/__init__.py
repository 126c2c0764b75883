"""What a sweep shows: which settings mattered, and where each model stands. notebooks/summary.ipynb presents it."""

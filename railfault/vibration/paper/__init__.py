"""The paper's method, in its order: `wavelets`, `shrinkage`, `sphere`, the whole `detector`, and its `tuning`."""

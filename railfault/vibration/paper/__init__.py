"""The paper's method, in its order: `wavelets`, `shrinkage`, `sphere` and its `solver`, `tuning`, the `detector`."""

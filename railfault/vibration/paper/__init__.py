"""The paper's method, in its order: `wavelets`, `shrinkage`, `kernels`, `solver`, `sphere`, `tuning`, `detector`."""

# What does each paper's method do on simulated data of the paper's size and shape?
sweep:
  study: glob(*)

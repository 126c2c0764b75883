# How do the sphere's σ, ν and K act together? Every combination here is feasible for 120 + 30 cycles.
study: vibration
report: metrics
sweep:
  model.sigma: [0.1, 0.2, 0.4]
  model.nu: [0.005, 0.01]
  model.K: [10, 30]

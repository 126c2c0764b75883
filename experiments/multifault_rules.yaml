# Does rule (7) suit only cases with two faults? Every run scores it, its repair U > 0, the half-of-maximum rule and the
# Elman stage alone, by the true number of faults. More noise brings more false candidates to screen.
study: multifault
report: metrics
sweep:
  data.simulate.noise: [0.01, 0.02, 0.04]

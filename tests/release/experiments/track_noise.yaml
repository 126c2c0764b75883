# How much is a segment's history worth, as the recording car gets noisier?
study: track
report: metrics
sweep:
  - {seed: [0, 1], data.simulate.noise: [0.05, 0.25, 1.0]}

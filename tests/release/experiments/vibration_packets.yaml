# Do the second tree and the denoising help the sphere?
study: vibration
report: metrics
data: {simulate: {per_fault: 100}}   # more test cycles, so that a small gain can show
sweep:
  model.dual: [true, false]
  model.denoise: [true, false]

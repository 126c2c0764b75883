# How many abnormal examples does each detector need?
study: vibration
report: metrics
data: {simulate: {per_fault: 100}}   # more test cycles, and several draws of the examples
sweep:
  evaluation.abnormal: [0, 3, 10, 30]

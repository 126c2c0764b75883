# How much evidence does rounding the weights erase, and at what cost? The paper's multiplier is 2; null erases nothing.
study: text
report: metrics
sweep:
  data: [simulated, car_complaints, fra_equipment]
  model.multiplier: [2, 4, 16, null]

# How much do random folds flatter on the hydraulic rig, where neighbouring cycles share a setting?
report: metrics
sweep:
  data: [hydraulic]
  evaluation.split: [groups, random]

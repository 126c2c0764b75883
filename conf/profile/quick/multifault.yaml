# @package _global_
data:
  simulate: {cases: 240}
model:
  epochs: 40
  learning_rate: 0.003
  recommended: {trees: 30}
evaluation: {seeds: 1, folds: 3, baseline_cases: 50}

# @package _global_
data:
  simulate: {cases: 240}
model:
  epochs: 30
  recommended: {trees: 20, epochs: 20, cv: 2}
evaluation: {folds: 2, max_cases: 500, baseline_cases: 50}

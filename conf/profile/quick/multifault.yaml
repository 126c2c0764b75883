# @package _global_
model:
  epochs: 20
  recommended: {trees: 20, epochs: 20, cv: 2}
evaluation: {folds: 2, baseline_cases: 80}

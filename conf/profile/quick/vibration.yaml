# @package _global_
evaluation:
  draws: 1
  folds: 3
  full_grid: false
  seeds: 1

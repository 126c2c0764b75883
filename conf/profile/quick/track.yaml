# @package _global_
model: {folds: 3, recommended: {trees: 30}}
evaluation: {trials: 1, seeds: 1, max_rows: 2000}

# @package _global_
model: {max_epochs: 20}
evaluation: {seeds: 1, trials: 2, refit_every: 20, horizon: 3}

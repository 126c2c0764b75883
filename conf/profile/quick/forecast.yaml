# @package _global_
model: {epochs: 20}
evaluation: {trials: 2, refit_every: 10, horizon: 3}

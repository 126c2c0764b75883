# @package _global_
model: {particles: 8, iterations: 10}
evaluation: {trials: 3, repeats: 2, seeds: 1}

# @package _global_
evaluation: {scale: 0.05, largest: 1}

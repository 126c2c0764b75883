# @package _global_
# Submitit without a cluster, to try a sweep before sending it. It starts all jobs at once.
defaults:
  - override /hydra/launcher: submitit_local
hydra:
  launcher: {timeout_min: 60, cpus_per_task: 1}

# @package _global_
# A Slurm job array. Needs the slurm extra. Set any of submitit's options as hydra.launcher.partition=short.
defaults:
  - override /hydra/launcher: submitit_slurm
hydra:
  launcher: {name: railfault, timeout_min: 60, cpus_per_task: 1, mem_gb: 4}

# @package _global_
# Worker processes on this computer, with the cores shared out among them.
defaults:
  - override /hydra/launcher: joblib
hydra:
  launcher: {n_jobs: "${workers}", batch_size: 1, pre_dispatch: n_jobs}

# @package _global_
# One job after another, each with all the cores.
defaults:
  - override /hydra/launcher: basic

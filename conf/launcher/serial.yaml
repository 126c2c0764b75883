# @package _global_
# One job after another, each with all the cores.
workers: 1

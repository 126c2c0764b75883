# @package _global_
study: speed

evaluation:
  scale: 1.0        # of each race's input
  largest: 100      # multiple of the papers' sizes up to which growth is timed
  only: null        # time only the work whose name contains this

allowed:
  evaluation.scale: {exclusiveMinimum: 0}
  evaluation.largest: {minimum: 1}
  evaluation.only: {format: text}

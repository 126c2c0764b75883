# @package _global_
defaults:
  - override /study: track
data:
  name: ras2015
evaluation:
  test_from: "2012-01-01"
  trials: 1
public:
  sets: [ras2015]
  credit: track geometry defects from the INFORMS Railway Applications Section's 2015 problem-solving competition.

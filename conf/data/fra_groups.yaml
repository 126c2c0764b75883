# @package _global_
defaults:
  - override /study: text
data:
  name: fra_groups
evaluation: {trials: 3, repeats: 2}
public:
  sets: [fra_narratives]
  credit: US Federal Railroad Administration accident reports, 2017–2019, written and coded by the reporting railroads. The classes are the five groups of causes.

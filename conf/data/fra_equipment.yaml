# @package _global_
defaults:
  - override /study: text
data:
  name: fra_equipment
evaluation: {trials: 10, repeats: 3}
public:
  sets: [fra_narratives]
  credit: US Federal Railroad Administration accident reports, 2017–2019, written and coded by the reporting railroads. The classes are eight kinds of equipment failure.

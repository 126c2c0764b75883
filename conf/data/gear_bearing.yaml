# @package _global_
defaults:
  - override /study: multifault
data: {name: gear_bearing}
evaluation: {folds: 4, baseline_cases: 300}
public:
  sets: [gear_bearing]
  credit: 33 time-domain features of a gearbox with single and double faults, published on GitHub by AiZhanghan from an undocumented rig. Each fault set has one recording and a group is the same quarter of each, so a model may be telling recordings apart. Intervals resample the 20 recordings.
  caveat: is scored by cross-validation, and the recommended model was designed on one fold's training part, so its error is somewhat optimistic.

# @package _global_
defaults:
  - override /study: multifault
data: {name: hydraulic}
evaluation: {folds: 5}
public:
  sets: [hydraulic]
  credit: ZeMA's hydraulic test rig (Helwig, Pignanelli and Schütze, 2015), through the UCI repository; 11 sensors at 1 Hz. A group is one setting of the four components.
  caveat: is scored by cross-validation, and the recommended model was designed on one fold's training part, so its error is somewhat optimistic.

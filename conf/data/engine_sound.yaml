# @package _global_
defaults:
  - override /study: vibration
data:
  name: engine_sound
public:
  sets: [engine_sound, adbench]
  credit: >-
    the sound of a spark-ignition engine, normal, lean, rich and with retarded spark, uploaded by Rimsha Saeed
    (Apache-2.0 repository); and the fault and cardio tables of ADBench (Han et al., 2022; BSD-2 repository).
  caveat: has one recording per state and speed, so a model may be telling recordings apart. At a speed that they were not trained on, the models are near chance. The hypersphere's lead over SVDD, 0.03, is as small as these test cycles can tell, so the main verdict depends on the seed.

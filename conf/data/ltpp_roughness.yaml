# @package _global_
defaults:
  - override /study: track
data:
  name: ltpp_roughness
  limit: 1.5        # m/km of the International Roughness Index
evaluation:
  split: sites
public:
  sets: [ltpp_roughness]
  credit: road roughness from the US Federal Highway Administration's Long-Term Pavement Performance programme (public domain).
  caveat: is pavement, not track, and has no separate test part. The recommended model was designed on the same roads at other limits.

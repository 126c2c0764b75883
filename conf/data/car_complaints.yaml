# @package _global_
defaults:
  - override /study: text
data:
  name: car_complaints
evaluation: {trials: 10, repeats: 3}
public:
  sets: [car_complaints]
  credit: owners' complaints from 车质网 (12365auto.com), 2020–2021, with that site's fault codes. The English names of the codes are model-labelled.

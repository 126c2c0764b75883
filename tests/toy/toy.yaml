# @package _global_
study: toy

data:
  columns:
    load: null
    wear: null
  simulate:
    wheels: 200

model:
  degree: 5                 # of the paper's polynomial
  recommended:
    alpha: 1.0

evaluation:
  test_share: 0.25

allowed:
  data.simulate.wheels: {minimum: 8}

paper:
  question: How worn is this wheel?
  picture: scores
  surviving: []

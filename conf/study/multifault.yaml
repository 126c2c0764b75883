# @package _global_
study: multifault

data:
  new: null                 # a file of cases to diagnose; needs data.path
  previous: null            # an earlier run's folder, whose list is checked against this file
  symptoms: null            # a file that maps faults to parameters; null learns the map
  faults: null              # headers of the yes/no fault columns; null takes every yes/no column
  parameters: null          # headers of the readings; null takes every other column of numbers
  columns:                  # headers, where yours are not recognised
    case: null              # rows that share it are one case
    step: null              # orders the rows of a case
    date: null
    group: null             # the machine or run: its cases are never split between training and test
    faults: null            # one cell that lists the faults, such as F1;F2
  simulate:
    cases: 897
    steps: 12               # readings of each parameter in a case
    noise: 0.02             # of a reading, as a share of its typical value

model:                      # the paper's two stages; it gives none of these values
  hidden: 16                # units in each Elman network
  epochs: 60
  batch_size: 32
  learning_rate: 0.001      # training does not settle much above this
  max_steps: 20             # longer sequences are averaged down to this
  C: 10.0                   # of the pairwise SVMs
  gamma: null               # null is one over the number of features
  rule: half_sum            # equation (7); positive, its repair, keeps U > 0; or half_max, hamming, none
  cv: 3                     # folds behind the weights g
  recommended:
    trees: 300              # in the forest, at most
    epochs: 30              # the most passes of each logistic regression
    cv: 4                   # folds on which the members are weighed
    false_alarms: 0.02      # share of ordinary cases that may be flagged as unknown

evaluation:
  folds: 3
  split: groups             # keep each group whole; random ignores the groups
  max_cases: 3000           # in one fold's training part; the model behind predictions.csv learns from all
  baseline_cases: 450       # training cases in each of the two folds behind Figure 5 and Table 6

allowed:
  data.new: {format: path}
  data.previous: {format: path}
  data.symptoms: {format: path, applies: [own, simulated, public]}
  data.faults: {type: array, minItems: 1}
  data.parameters: {type: array, minItems: 1}
  data.simulate.cases: {minimum: 20, maximum: 200000}
  data.simulate.steps: {minimum: 1, maximum: 200}
  data.simulate.noise: {minimum: 0}
  model.hidden: {minimum: 1, maximum: 256}
  model.epochs: {minimum: 1}
  model.batch_size: {minimum: 1}
  model.learning_rate: {exclusiveMinimum: 0}
  model.max_steps: {minimum: 1, maximum: 200}
  model.C: {exclusiveMinimum: 0}
  model.gamma: {type: number, exclusiveMinimum: 0}
  model.rule: {enum: [half_sum, positive, half_max, hamming, none]}
  model.cv: {minimum: 2}
  model.recommended.trees: {minimum: 1}
  model.recommended.epochs: {minimum: 1}
  model.recommended.cv: {minimum: 2}
  model.recommended.false_alarms: {exclusiveMinimum: 0, exclusiveMaximum: 1}
  evaluation.folds: {minimum: 2}
  evaluation.split: {enum: [groups, random]}
  evaluation.max_cases: {minimum: 10}
  evaluation.baseline_cases: {minimum: 10}

paper:                      # for the index of results
  question: Which faults are present at once?
  picture: signatures       # the figure on the book's front page
  surviving: []             # the tables and figures whose originals are not lost

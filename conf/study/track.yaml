# @package _global_
study: track

data:
  limit: null               # the TQI at which a segment fails; your own file needs this or a limit column
  days: null                # to the next inspection, for predictions.csv; null takes the median gap so far
  attributes: null          # a file of segment attributes, by segment or by mileage
  maintenance: null         # a log of work done: a date, and a segment or mileage
  covariates: null          # a list of the other columns that the models may use; null allows all
  previous: null            # an earlier run's folder, whose list is checked against this file
  columns:                  # headers, where they are not recognised
    segment: null
    route: null             # the railway line's name
    line: null              # which of its tracks: up or down
    mileage: null           # of the segment's start, or of a raw reading
    metres: null            # to add to a mileage in whole km
    end: null               # mileage of the segment's end
    date: null
    value: null             # the TQI; without it, the seven channels below
    left_profile: null
    right_profile: null
    left_alignment: null
    right_alignment: null
    gauge: null
    cross_level: null
    twist: null
    limit: null
    radius: null            # least curve radius in m; empty or 0 on straight track
    gradient: null
    slab: null              # the bed: slab or ballast
    rail: null              # kg/m
    braking: null           # in an acceleration or braking zone
    maintained: null        # worked on since the previous inspection
  simulate:
    segments: 310
    inspections: 16
    limit: 15.0             # at which the simulated railway does maintenance; also the default for data.limit
    noise: 0.25             # standard deviation of a reading, mm
    tamping: 0.7            # chance that a failing segment is maintained before the next run

model:                      # the paper's stack
  members: [gamma, svm]     # its first level: any of gamma, svm, logistic
  inputs: soft              # what they pass on: soft (scores) or hard (0/1 labels)
  C: tuned                  # of the SVM: a number, or tuned by cross-validation on the training part
  gamma: tuned              # of its kernel: a number, scale for about 1 ÷ features, or tuned
  class_weight: tuned       # of its failures and passes: balanced, none or tuned
  folds: 5                  # for the out-of-fold outputs
  unequal_gaps: false       # make the Gamma shape proportional to the days between inspections
  scale_by_share: false     # multiply the Gamma's chance by the share of positive increments
  max_rows: 10000           # the SVM's size limit; above it the stack learns from a subsample
  recommended:
    trees: 100              # of the boosting beside the trend filter; 0 leaves it out
    max_rows: 20000         # above this it learns from a subsample

evaluation:
  split: time               # time (test on later inspections) or sites (test on unseen places)
  test_share: 0.25          # of the samples, in the split in time and in the paper's random split
  test_from: null           # a date at which the split in time falls instead
  folds: 5                  # of the split by sites
  trials: 5                 # repeats of the paper's random split
  max_rows: 50000           # of each training and test part, in the comparisons only
  budget_km: null           # of track that can be maintained; null lists what is due before the next inspection
  level: 0.8                # of the interval around the time to the limit

allowed:
  data.limit: {type: number, exclusiveMinimum: 0, applies: [own, simulated, ltpp_roughness]}
  data.days: {type: number, exclusiveMinimum: 0, maximum: 3650, applies: [own, simulated, ltpp_roughness]}
  data.attributes: {format: path}
  data.maintenance: {format: path}
  data.previous: {format: path}
  data.covariates: {type: array}
  data.simulate.segments: {minimum: 2, maximum: 100000}
  data.simulate.inspections: {minimum: 2, maximum: 50}
  data.simulate.limit: {exclusiveMinimum: 0}
  data.simulate.noise: {minimum: 0}
  data.simulate.tamping: {minimum: 0, maximum: 1}
  model.members: {minItems: 1, uniqueItems: true, items: {enum: [gamma, svm, logistic]}}
  model.inputs: {enum: [soft, hard]}
  model.C: {type: [number, string], exclusiveMinimum: 0, pattern: ^tuned$}
  model.gamma: {type: [number, string], exclusiveMinimum: 0, pattern: "^(scale|tuned)$"}
  model.class_weight: {enum: [tuned, balanced, none]}
  model.folds: {minimum: 2}
  model.max_rows: {minimum: 10}
  model.recommended.trees: {minimum: 0}
  model.recommended.max_rows: {minimum: 10}
  evaluation.split: {enum: [time, sites]}
  evaluation.test_share: {exclusiveMinimum: 0, exclusiveMaximum: 1}
  evaluation.test_from: {format: text}
  evaluation.folds: {minimum: 2}
  evaluation.trials: {minimum: 1}
  evaluation.max_rows: {minimum: 100}
  evaluation.budget_km: {type: number, exclusiveMinimum: 0, applies: [own, simulated, ltpp_roughness]}
  evaluation.level: {exclusiveMinimum: 0, exclusiveMaximum: 1}

paper:                      # for the index of results
  question: Which segments exceed their TQI limit next time?
  picture: tamping          # the figure on the book's front page
  surviving: []             # the tables and figures whose originals are not lost

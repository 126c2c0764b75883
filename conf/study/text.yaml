# @package _global_
study: text

data:
  columns:                  # headers, where they are not recognised
    text: null              # the written record
    symptom: null           # what was seen before the cause was known; if there is one, only this is used
    label: null             # the cause; a record with a blank one gets diagnosed
    diagnosis: null         # the closing remarks; only to show how far they flatter the score
    date: null              # so that the latest records are the test
  new: null                 # a file of further cases to diagnose
  ask: null                 # one case to diagnose, answered in the terminal
  previous: null            # an earlier run's folder, whose diagnoses are checked against this file
  glossary: null            # a file of terms and synonyms; null learns one (the simulator brings its own)
  causes: null              # a file that merges differently worded causes into classes
  simulate:
    records: 404
    wrong_labels: 0.03      # share of records filed under another unit
    negations: 0.2          # share of records that also deny a symptom

model:                      # the paper's model
  terms: 29                 # in a learnt glossary
  multiplier: 2.0           # of the TF-IWF weights before rounding; null takes plain presence
  repair: true              # add terms to the union of reducts until it classifies as the whole table does
  particles: 20
  iterations: 50
  cv: 5                     # folds behind a particle's fitness
  patience: 20              # iterations without gain before the swarm stops; null never stops early
  schedule: synchronous     # of the learning factors: synchronous, asynchronous or constriction
  fitness: error            # the error rate; mse is the paper's squared difference of class numbers
  log_scale: false          # search the logarithms of C and γ
  max_rows: 1000            # above this the SVM learns from a stratified sample
  try_encoder: null         # a sentence encoder to score beside the recommended model, without using it for the list
  recommended:
    C: null                 # the SVMs' penalty; null chooses it on held-out records
    smoothing: 0.3          # added to both counts of the log ratio
    pair_weight: 0.8        # of a pair of nearby words, against a piece of one word
    folds: 5                # held-out parts, for the probabilities and the doubtful labels
    encoder: null           # a sentence encoder's name on the Hugging Face hub, or its folder; needs the encoder extra

evaluation:
  test_share: 0.3           # of the records; a public set has its own test year
  trials: 30                # random splits in the paper's protocol
  repeats: 3                # swarms of each schedule in Figure 4
  max_records: 10000        # the latest, on which models are compared; the list learns from all
  threshold: 0.6            # a first cause less likely than this is flagged as uncertain

allowed:
  data.new: {format: path}
  data.ask: {format: text, applies: [own, simulated, public]}
  data.previous: {format: path}
  data.glossary: {format: path, applies: [own, simulated, public]}
  data.causes: {format: path}
  data.simulate.records: {minimum: 16, maximum: 1000000}
  data.simulate.wrong_labels: {minimum: 0, maximum: 1}
  data.simulate.negations: {minimum: 0, maximum: 1}
  model.terms: {minimum: 1, maximum: 1000}
  model.multiplier: {type: [number, "null"], exclusiveMinimum: 0}
  model.particles: {minimum: 1}
  model.iterations: {minimum: 1}
  model.cv: {minimum: 2}
  model.patience: {type: [integer, "null"], minimum: 1}
  model.schedule: {enum: [synchronous, asynchronous, constriction]}
  model.fitness: {enum: [error, mse]}
  model.max_rows: {minimum: 10, maximum: 3000}
  model.try_encoder: {format: text}
  model.recommended.encoder: {format: text}
  model.recommended.C: {type: number, exclusiveMinimum: 0}
  model.recommended.smoothing: {exclusiveMinimum: 0}
  model.recommended.pair_weight: {minimum: 0}
  model.recommended.folds: {minimum: 2}
  evaluation.test_share: {exclusiveMinimum: 0, exclusiveMaximum: 1}
  evaluation.trials: {minimum: 2}
  evaluation.repeats: {minimum: 2}
  evaluation.max_records: {minimum: 20}
  evaluation.threshold: {minimum: 0, maximum: 1}

paper:                      # for the index of results
  question: Which on-board ATC unit failed, from the written record?
  picture: fig5_contour     # the figure on the book's front page
  surviving: []             # the tables and figures whose originals are not lost

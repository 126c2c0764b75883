defaults:
  - _self_
  - study: forecast   # text, track, multifault, vibration or forecast
  - data: simulated   # or a public set, which selects its own study
  - profile: full     # or quick: fewer trials and epochs, from profile/quick/<study>.yaml

seed: 0               # of the simulator, the splits and the models
report: auto          # chapter, short or metrics; auto is short on your own file and chapter otherwise
language: auto        # of the short report, its workbook and messages: en or zh; auto follows the file's headers
notebook: null        # your edited copy of the study's chapter, to run in its place

data:
  name: simulated     # set by data=<name>; in a notebook, set it yourself
  path: null          # your own file, folder or glob
  dayfirst: null      # true or false, for dates such as 03/04/2024 where the file does not show which
  decimal: null       # "." or ",", for numbers such as 1,234 where the file does not show which

model:
  predict_with: recommended   # the model behind predictions.csv: recommended or paper
  extra: {}                   # your own estimators: +model.extra.mine._target_=my_models.Net

evaluation:
  part: test          # what the models are scored on; validation is cut from the training part, for tuning
  seeds: null         # repeats that the scores average, with new simulations or new seeds for the models; null is 3 in a simulated chapter, else 1
  vectors: null       # pdf or svg, to save each figure in that format too

# JSON Schema for each key, beyond the type of its default. Values of format path or text are taken as typed.
# `applies` lists the data that a key affects: own, simulated, public, or a set's name. For data.* it is [own] unless given.
allowed:
  seed: {minimum: 0, maximum: 4294967295}
  report: {enum: [auto, chapter, short, metrics]}
  data.path: {format: path}
  data.dayfirst: {type: boolean}
  data.decimal: {format: text, enum: [".", ","]}
  model.predict_with: {enum: [recommended, paper]}
  language: {enum: [auto, en, zh]}
  notebook: {format: text}
  evaluation.part: {enum: [test, validation]}
  evaluation.seeds: {type: integer, minimum: 1, maximum: 100}
  evaluation.vectors: {enum: [pdf, svg]}

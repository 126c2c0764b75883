# @package _global_
study: forecast

data:
  columns:                  # headers, where they are not recognised
    date: null              # of the failure, or the month
    year: null              # where the date column holds only the month's number
    series: null            # what to forecast separately: a fault code, a part
    count: null             # failures in that row; without it a row is one failure
    rate: null              # failures per unit, instead of a count
    fleet: null             # units in service
    current: null           # the record fields: motor current, door gap, noise
    gap: null
    noise: null
    unit: null              # the gate or vehicle that failed
  period: month             # or week
  stock: null               # a file with a series and its stock in each row
  previous: null            # an earlier run's folder, whose list is checked against this file
  series: null              # a list of the series to keep; null keeps all
  fleet: null               # units in service: a number, or a file with a month and a fleet size in each row
  unrecorded: null          # a list of months (or a day of each week) with no log; null finds silences that chance cannot explain
  keep_duplicates: false    # count rows that repeat an earlier one
  keep_part_months: false   # count a first or last month that the log seems to cover only in part
  simulate:
    gates: 237
    months: 70
    shape: 2.0              # Weibull shape; above 1 the gates wear out
    repair: 0.1             # share of its age that a repair takes off a gate

model:                      # the paper's network
  window: 10                # months read for one forecast
  depth: 2                  # convolution layers
  filters: 32               # in each of them
  kernel_size: 5            # months under one filter
  stride: 1                 # months between its positions
  activation: relu          # after each convolution
  dropout: 0.01             # after the first convolution
  lstm_layers: 2
  lstm_units: 64            # in each of them
  optimiser: adam
  learning_rate: 0.001      # the paper gives neither this, the batch size nor the epochs
  batch_size: 32
  epochs: null              # null chooses them on the latest fifth of the training windows
  max_epochs: 100           # the most that may be chosen
  use_fields: false         # add monthly means of the record fields as channels
  recommended:
    level_gains: [0.05, 0.1, 0.2, 0.35, 0.5, 0.8]   # share of an error that a smoother takes into its level
    trend_gains: [0, 0.05]  # share of that which goes into its trend
    sharpness: 0.3          # 0 weighs all smoothers alike, 1 by their likelihood
    pooling: 1.0            # weight of the other series' evidence
    seasonal: true          # use a yearly pattern where the data support one

evaluation:
  origins: 20               # test months or weeks; at most a third of the series
  horizon: 6                # periods ahead in the backtest
  refit_every: 10           # origins between refits of the slow models (networks, ARIMA)
  max_series: 20            # the busiest series, on which models are compared
  lead: null                # the series for the paper's tables; null takes the busiest
  trials: 3                 # seeds of each network in the paper's tables
  months_ahead: 12          # in predictions.csv
  service_level: 0.95       # probability that the spares last the quarter
  lead_time: 0              # periods until an order arrives

allowed:
  data.period: {enum: [month, week], applies: [own, ttc_subway]}
  data.stock: {format: path}
  data.previous: {format: path}
  data.series: {type: array, minItems: 1, applies: [own, ttc_subway]}
  data.fleet: {type: [number, string], exclusiveMinimum: 0, format: path}
  data.unrecorded: {type: array}
  data.simulate.gates: {minimum: 1, maximum: 1000000}
  data.simulate.months: {minimum: 2, maximum: 1200}
  data.simulate.shape: {exclusiveMinimum: 0, maximum: 4}
  data.simulate.repair: {minimum: 0, maximum: 1}
  model.window: {minimum: 1}
  model.depth: {minimum: 0}
  model.filters: {minimum: 1}
  model.kernel_size: {minimum: 1}
  model.stride: {minimum: 1}
  model.activation: {enum: [relu, tanh, sigmoid]}
  model.dropout: {minimum: 0, exclusiveMaximum: 1}
  model.lstm_layers: {minimum: 0}
  model.lstm_units: {minimum: 1}
  model.optimiser: {enum: [adam, rmsprop, sgd]}
  model.learning_rate: {exclusiveMinimum: 0}
  model.batch_size: {minimum: 1}
  model.epochs: {type: integer, minimum: 1}
  model.max_epochs: {minimum: 1}
  model.recommended.level_gains: {minItems: 1, items: {type: number, minimum: 0, maximum: 1}}
  model.recommended.trend_gains: {minItems: 1, items: {type: number, minimum: 0, maximum: 1}}
  model.recommended.sharpness: {minimum: 0}
  model.recommended.pooling: {minimum: 0}
  evaluation.origins: {minimum: 1}
  evaluation.horizon: {minimum: 1}
  evaluation.refit_every: {minimum: 1}
  evaluation.max_series: {minimum: 1, maximum: 200}
  evaluation.lead: {format: text}
  evaluation.trials: {minimum: 1}
  evaluation.months_ahead: {minimum: 1, maximum: 120}
  evaluation.lead_time: {minimum: 0, maximum: 260}
  evaluation.service_level: {exclusiveMinimum: 0, exclusiveMaximum: 1}

paper:                      # for the index of results
  question: How many gate failures next month?
  picture: outlook          # the figure on the book's front page
  surviving: [table1, table2, table3, table4]   # the tables and figures whose originals are not lost

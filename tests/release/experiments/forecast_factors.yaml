# Which of the network's settings matter (the paper's §4.2)? One factor at a time.
study: forecast
report: metrics
evaluation: {refit_every: 20, horizon: 1}   # the paper's protocol: one fit
sweep:
  - {seed: [0, 1, 2]}
  - {seed: [0, 1, 2], model.kernel_size: [3]}
  - {seed: [0, 1, 2], model.kernel_size: [3], model.stride: [2]}   # a stride of 2 fits ten months only with this kernel
  - {seed: [0, 1, 2], model.depth: [1]}
  - {seed: [0, 1, 2], model.activation: [tanh]}
  - {seed: [0, 1, 2], model.window: [12]}
  - {seed: [0, 1, 2], model.lstm_units: [16]}
  - {seed: [0, 1, 2], model.dropout: [0.2]}
  - {seed: [0, 1, 2], model.optimiser: [rmsprop]}
  - {seed: [0, 1, 2], model.batch_size: [8]}

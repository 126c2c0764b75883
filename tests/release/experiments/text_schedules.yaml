# Does the schedule of the swarm's learning factors matter (the paper's Figure 4)?
study: text
report: metrics
sweep:
  model.schedule: [synchronous, asynchronous, constriction]
  seed: [0, 1, 2]

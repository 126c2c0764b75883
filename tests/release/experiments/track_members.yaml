# Which members does the stack need, and does the answer change with the limit? A lower limit makes failures commoner.
study: track
report: metrics
sweep:
  - {data.limit: [12, 15], model.members: [[gamma], [svm], [gamma, svm], [gamma, logistic], [gamma, svm, logistic]]}
  - {data.limit: [12, 15], model.inputs: [hard]}

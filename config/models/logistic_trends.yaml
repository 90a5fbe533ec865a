# A strongly regularised logistic regression on each variable's trends.
kind: logistic_regression
variables: [available]
history: trends
max_train_rows: 100000
params: {C: 0.002, max_iter: 200}
search:
  C: {low: 0.0001, high: 1.0, log: true}

kind: logistic_regression
params: {C: 0.01, max_iter: 200}
search:
  C: {low: 0.0001, high: 1.0, log: true}

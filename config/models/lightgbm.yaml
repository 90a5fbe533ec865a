# PULSE's settings.
kind: lightgbm
params: {n_estimators: 100, max_depth: 7, num_leaves: 31, learning_rate: 0.1, early_stopping_rounds: 10}
search:
  num_leaves: {low: 4, high: 64, log: true}
  learning_rate: {low: 0.03, high: 0.2, log: true}
  min_child_samples: {low: 5, high: 300, log: true}
  colsample_bytree: {low: 0.3, high: 1.0}

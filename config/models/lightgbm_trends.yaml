# LightGBM on each variable's trends, for every variable that the dataset has. docs/performance.md says how the
# settings were chosen.
kind: lightgbm
variables: [available]
history: trends
weights: task
max_train_rows: 300000
params:
  n_estimators: 600
  early_stopping_rounds: 60
  metric: binary_logloss
  learning_rate: 0.05
  num_leaves: 16
  min_child_samples: 20
  colsample_bytree: 0.15
  reg_lambda: 100
  max_bin: 63
search:
  num_leaves: {low: 4, high: 64, log: true}
  reg_lambda: {low: 1.0, high: 1000.0, log: true}

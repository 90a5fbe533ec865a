# LightGBM with summaries of the whole stay so far. Settings chosen on the eICU demo's AKI validation split.
kind: lightgbm
history: stay
params:
  n_estimators: 400
  num_leaves: 8
  learning_rate: 0.04
  min_child_samples: 200
  colsample_bytree: 0.3
  early_stopping_rounds: 40
search:
  num_leaves: {low: 4, high: 64, log: true}
  min_child_samples: {low: 5, high: 500, log: true}

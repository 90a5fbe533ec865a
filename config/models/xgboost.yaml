# PULSE's settings.
kind: xgboost
params: {n_estimators: 100, max_depth: 6, learning_rate: 0.3, early_stopping_rounds: 10}
search:
  max_depth: {low: 2, high: 8}
  learning_rate: {low: 0.03, high: 0.3, log: true}
  min_child_weight: {low: 1.0, high: 50.0, log: true}
  colsample_bytree: {low: 0.3, high: 1.0}

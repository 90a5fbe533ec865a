# PULSE's settings.
kind: random_forest
params: {n_estimators: 100, max_depth: null}
search:
  min_samples_leaf: {low: 2, high: 100, log: true}

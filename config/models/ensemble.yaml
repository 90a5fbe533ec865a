# The model to take for the best score, on any task and dataset.
kind: ensemble
members: [lightgbm_extra, causal_tcn]
params: {folds: 5, max_rows: 1000000}

# The baseline to beat, on any task and dataset.
kind: ensemble
members: [lightgbm_extra, {model: causal_tcn, when: hourly}, {model: gru_d, when: once}]
params: {folds: 5, max_rows: 1000000}

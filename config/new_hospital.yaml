# What should a new hospital do? Each of the 2019 challenge's two hospitals in turn starts without labels.
# docs/splits.md explains the curves.
datasets:
  - {name: a, source: challenge_2019, demo: true, sets: [A]}
  - {name: b, source: challenge_2019, demo: true, sets: [B]}
tasks: [sepsis_2019]
models: [clock, lightgbm_history, smollm2_135m]
transfer: true
day_zero: {models: [clock, lightgbm_history], adapt: true, first: 100, last: 3200, repeats: 2}
report: {title: What should a new hospital do?}

# A budget for two cores.
overrides: {lightgbm_history: {max_train_rows: 150000}}
small_test_set: {draws: 1, stays: 1000, windows: 2}
llm:
  overrides:
    smollm2_135m: {methods: [likelihood_short], tasks: null, datasets: null}

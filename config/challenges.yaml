# PhysioNet's challenges of 2019 and 2012: 48,336 open stays, about 310 MB, downloaded once and checked.
# For a copy that you hold, replace `demo: true` with `path: FOLDER, access: open`.
datasets:
  - {name: c19, source: challenge_2019, demo: true}
  - {name: c12, source: challenge_2012, demo: true, sets: [a, b]}
tasks: [sepsis_2019, mortality_2012]
splits: {sepsis_2019: five_folds, mortality_2012: set_a_to_b}
models:
  [prevalence, clock, sofa, qsofa, news2, sirs, random_forest, xgboost, lightgbm, cnn, inception_time, lstm, gru,
   lightgbm_history, causal_gru, lightgbm_extra, ensemble]
report: {title: icubench on PhysioNet's challenges}

# A budget for two cores. With a GPU or a day to spare, remove it.
overrides:
  random_forest: {max_train_rows: 30000}
  xgboost: {max_train_rows: 150000}
  lightgbm: {max_train_rows: 150000}
  lightgbm_history: {max_train_rows: 150000}
  cnn: {max_train_rows: 30000, max_epochs: 3}
  gru: {max_train_rows: 30000, max_epochs: 3}
  lstm: {max_train_rows: 15000, max_epochs: 3}
  inception_time: {max_train_rows: 6000, max_epochs: 3}
  causal_gru: {max_epochs: 6, params: {negative_stays: 3000}}

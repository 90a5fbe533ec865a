# PhysioNet's two open demos, about 60 MB, downloaded once and checked against their checksums.
# For a copy that you hold, replace `demo: true` with `path: FOLDER, access: open`.
datasets:
  - {name: mimic_demo, source: mimic_iv, demo: true}
  - {name: eicu_demo, source: eicu, demo: true}
models:
  [prevalence, logistic_regression, random_forest, xgboost, lightgbm, cnn, inception_time, lstm, gru,
   lightgbm_history, causal_gru]
max_epochs: 3   # so that five networks finish in minutes; remove it for scores that you mean to quote
transfer: true
day_zero: {models: [lightgbm], repeats: 3}
report: {title: icubench on PhysioNet's open demos, min_group: 5}

# The defaults. A config/config.yaml in the working directory, then --configfile, then --config override them.
datasets:
  - {name: synthetic_mimic, source: mimic_iv, synthetic: {stays: 400}}
  - {name: synthetic_eicu, source: eicu, synthetic: {stays: 400}}
tasks: [mortality, aki, sepsis, dos]
models: [prevalence, lightgbm, gru, smollm2_quick]

skip_llms: false    # true leaves out every LLM that `models` lists
seed: 0
seeds: 1            # more refits each model under further seeds and reports the spread
tuning_trials: 0    # Optuna trials on the validation split, beyond each model file's own parameters
max_epochs: auto    # a network gets its model file's epochs, but 2 on synthetic data; a number caps them
overrides: {}       # {gru: {max_train_rows: 50000}} changes keys of a fitted model's file for this run
gpus: 0             # 1 asks a cluster for a GPU for each network; a local GPU is used either way
bootstrap: 1000     # resamples of patients behind each interval
evaluation:         # docs/results.md shows what each gives
  subgroups: [sex, age]    # any columns of stays, such as race, hospital or unit
  specificity: 0.9         # the sensitivity is given at this specificity,
  alarm_rate: 0.1          # and where this share of the samples raises an alarm
  importance_stays: 300    # the test stays behind each model's importance of variables; 0 leaves it out
small_test_set: {draws: 5, stays: 100, windows: 10}
split: null         # the protocol's 8:1:1; or folds, by a column or from a file, as docs/splits.md shows
transfer: false     # true scores each fitted model on every other dataset too; {test_on: all} also on all its stays
pooled: []          # [[mimic, eicu]] adds models that are trained on both
day_zero: {models: [], repeats: 3, first: 25, last: null, adapt: false}   # docs/splits.md
recalibrate: {models: [], samples: 1000}
report: {enabled: true, title: icubench, min_group: 11, umap: false}

# The 2019 challenge in five folds, repeated twice.
datasets:
  - {name: c19, source: challenge_2019, demo: true}
tasks: [sepsis_2019]
splits: {sepsis_2019: {extends: five_folds, repeats: 2}}
models: [clock, lightgbm_extra, ensemble]
evaluation: {importance_stays: 0}
report: {title: icubench on the 2019 challenge}

# The 2012 challenge in the five splits of the Raindrop paper. The README says how to make raindrop.csv.
datasets:
  - {name: c12, source: challenge_2012, demo: true, sets: [a, b, c]}
tasks: [mortality_2012]
splits: {mortality_2012: {kind: file, path: raindrop.csv}}
models: [lightgbm_extra, gru_d, ensemble]
evaluation: {reference: gru_d, importance_stays: 0}
report: {title: icubench on Raindrop's splits, columns: [auroc, auprc]}

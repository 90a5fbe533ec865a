# The 2012 challenge as it was judged: train on set a, test on set c. Choose nothing by this score.
datasets:
  - {name: c12, source: challenge_2012, demo: true, sets: [a, c]}
tasks: [mortality_2012]
splits: {mortality_2012: {extends: set_a_to_b, test: [c]}}
models: [lightgbm_extra, gru_d, ensemble]
report: {title: icubench on the 2012 challenge's set c}

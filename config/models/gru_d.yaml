# GRU-D, the usual baseline for irregular series, on the hours of the task's window.
kind: gru_d
variables: [available]
params:
  units: 64
  dropout: 0.3
  batch_size: 128
  epochs: 40
  patience: 5
  learning_rate: 0.003
  weight_decay: 0.05
  decoupled_weight_decay: true
  balance_classes: false
  averaged_epochs: 1

# PULSE's Table 3.
kind: gru
params:
  units: [64, 64, 64]
  dense: [64, 16]
  dropout: [0.2, 0.3, 0.3, 0.4, 0.5]
  epochs: 100
  weight_decay: 0.000001
  clip_norm: 1
  batch_size: 64
  learning_rate: 0.001
  patience: 10

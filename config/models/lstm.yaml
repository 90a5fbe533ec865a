# PULSE's Table 3.
kind: lstm
params:
  units: [256, 128, 64]
  dense: [64]
  dropout: [0.2, 0.3, 0.4]
  epochs: 100
  weight_decay: 0
  clip_norm: 1
  batch_size: 64
  learning_rate: 0.001
  patience: 10

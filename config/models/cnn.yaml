# PULSE's Table 3.
kind: cnn
params:
  kernels: [1, 3, 5]
  pool: 2
  dropout: 0.3
  epochs: 100
  weight_decay: 0
  clip_norm: 2
  batch_size: 64
  learning_rate: 0.001
  patience: 10

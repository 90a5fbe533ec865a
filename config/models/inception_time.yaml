# PULSE's Table 3.
kind: inception_time
params:
  depth: 12
  kernels: [1, 3, 5]
  dropout: 0.3
  epochs: 60
  weight_decay: 0.01
  clip_norm: 2
  batch_size: 64
  learning_rate: 0.001
  patience: 10

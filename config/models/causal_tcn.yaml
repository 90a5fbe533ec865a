# A temporal convolutional network over the whole stay so far. A batch holds `batch_size` stays.
kind: causal_tcn
variables: [available]
history: stay
weights: task
max_epochs: 30
params:
  width: 64
  blocks: 3
  dropout: 0.3
  batch_size: 32
  epochs: 30
  patience: 4
  learning_rate: 0.004
  weight_decay: 0.3
  decoupled_weight_decay: true
  balance_classes: false
  averaged_epochs: 2
  negative_stays: 4000

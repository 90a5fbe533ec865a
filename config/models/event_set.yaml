# A network on the raw events of the stay so far, at the minutes when they were charted.
kind: event_set
variables: [available]
history: events
max_train_rows: 100000
params:
  width: 4
  hidden: 64
  dropout: 0.3
  batch_size: 128
  epochs: 30
  patience: 4
  learning_rate: 0.003
  weight_decay: 0.3
  decoupled_weight_decay: true
  balance_classes: false
  averaged_epochs: 1

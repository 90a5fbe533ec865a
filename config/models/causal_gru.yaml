# Reads the whole stay so far. A batch holds `batch_size` stays.
kind: causal_gru
history: stay
params: {units: [64], dense: [32], dropout: [0.3], batch_size: 16, epochs: 100, learning_rate: 0.001, patience: 10}

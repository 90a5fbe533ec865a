# Reads the whole stay so far. A batch holds `batch_size` stays.
kind: causal_gru
history: stay
params: {units: [64], dense: [32], dropout: [0.3], batch_size: 32, epochs: 100, learning_rate: 0.003, patience: 10}

# The clinical workflow (PULSE A.4.5). It also stops when no test is left. Groups of tests are in panels.yaml.
stop_confidence: 85
max_rounds: 5
tests_per_order: [4, 10]

label: End-tidal CO2
unit: mmHg
normal: [35, 45]
plausible: [5, 100]
valid: [1, 150]

label: Temperature
unit: °C
normal: [36.5, 37.5]
plausible: [30, 42]
valid: [28, 44]
ricu_valid: [32, 42]
items:
  mimic_iv:
    - {table: chartevents, items: [223762]}
    - {table: chartevents, items: [223761], unit: f, offset: -32, factor: 5, divisor: 9}
    - {table: chartevents, items: [224027], unit: f, offset: -32, factor: 5, divisor: 9, only: ricu}  # skin
    - {table: chartevents, items: [226329, 227632, 227634], only: corrected}  # blood, and the probes of a cooling device
  mimic_iii:
    - {table: chartevents, items: [676, 677, 223762]}
    - {table: chartevents, items: [678, 679, 223761], unit: f, offset: -32, factor: 5, divisor: 9}
    - {table: chartevents, items: [224027], unit: f, offset: -32, factor: 5, divisor: 9, only: ricu}  # skin
    - {table: chartevents, items: [226329, 227632, 227634], only: corrected}  # blood, and the probes of a cooling device
  eicu:
    - {table: vitalperiodic, column: temperature}
    - {table: nursecharting, items: [Temperature (C)]}
    - {table: nursecharting, items: [Temperature (F)], offset: -32, factor: 5, divisor: 9}
  hirid:
    - {table: observation_tables, items: [410, 400, 7100]}

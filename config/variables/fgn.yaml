label: Fibrinogen
unit: mg/dL
normal: [200, 400]
plausible: [30, 1100]
valid: [10, 2000]
ricu_valid: [0, 1500]
items:
  mimic_iv:
    - {table: labevents, items: [51214]}
  mimic_iii:
    - {table: labevents, items: [51214]}
  eicu:
    - {table: lab, items: [fibrinogen]}
  hirid:
    - {table: observation_tables, items: [24000536], factor: 100}

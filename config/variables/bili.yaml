label: Total bilirubin
unit: mg/dL
normal: [0.1, 1.2]
plausible: [0.1, 50]
valid: [0.01, 100]
ricu_valid: [0, 100]
items:
  mimic_iv:
    - {table: labevents, items: [50885, 53089]}
  mimic_iii:
    - {table: labevents, items: [50885]}
  eicu:
    - {table: lab, items: [total bilirubin]}
  hirid:
    - {table: observation_tables, items: [20004300], factor: 0.058467}

label: Blood urea nitrogen
unit: mg/dL
normal: [7, 20]
plausible: [1, 180]
valid: [0.5, 300]
ricu_valid: [0, 200]
items:
  mimic_iv:
    - {table: labevents, items: [51006]}
  mimic_iii:
    - {table: labevents, items: [51006]}
  eicu:
    - {table: lab, items: [BUN]}
  hirid:
    - {table: observation_tables, items: [20004100], factor: 2.8}

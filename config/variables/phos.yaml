label: Phosphate
unit: mg/dL
normal: [2.5, 4.5]
plausible: [0.5, 15]
valid: [0.1, 40]
ricu_valid: [0, 40]
items:
  mimic_iv:
    - {table: labevents, items: [50970]}
  mimic_iii:
    - {table: labevents, items: [50970]}
  eicu:
    - {table: lab, items: [phosphate]}
  hirid:
    - {table: observation_tables, items: [20002500], factor: 3.097521}

label: Band neutrophils
unit: "%"
normal: [0, 6]
plausible: [0, 50]
valid: [0, 100]
ricu_valid: [-.inf, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [51144]}
  mimic_iii:
    - {table: labevents, items: [51144]}
  eicu:
    - {table: lab, items: [-bands]}
  hirid:
    - {table: observation_tables, items: [24000557]}

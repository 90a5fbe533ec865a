label: Creatine kinase
unit: U/L
normal: [30, 200]
plausible: [10, 100000]
valid: [1, 500000]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [50910]}
  mimic_iii:
    - {table: labevents, items: [50910]}
  eicu:
    - {table: lab, items: [CPK]}
  hirid:
    - {table: observation_tables, items: [24000210]}

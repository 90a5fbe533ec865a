label: Partial thromboplastin time
unit: s
normal: [25, 35]
plausible: [10, 250]
valid: [10, 300]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [51275]}
  mimic_iii:
    - {table: labevents, items: [51275]}
  eicu:
    - {table: lab, items: [PTT]}
  hirid:
    - {table: observation_tables, items: [20004410]}

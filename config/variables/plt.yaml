label: Platelets
unit: K/uL
normal: [150, 450]
plausible: [10, 1500]
valid: [1, 2500]
ricu_valid: [5, 1200]
items:
  mimic_iv:
    - {table: labevents, items: [51265]}
  mimic_iii:
    - {table: labevents, items: [51265]}
  eicu:
    - {table: lab, items: [platelets x 1000]}
  hirid:
    - {table: observation_tables, items: [20000110]}

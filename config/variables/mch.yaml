label: Mean corpuscular hemoglobin
unit: pg
normal: [27, 33]
plausible: [15, 45]
valid: [10, 60]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [51248]}
  mimic_iii:
    - {table: labevents, items: [51248]}
  eicu:
    - {table: lab, items: [MCH]}
  hirid:
    - {table: observation_tables, items: [24000160]}

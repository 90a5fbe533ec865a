label: White blood cell count
unit: K/uL
normal: [4, 11]
plausible: [0.1, 500]
valid: [0.01, 900]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [51301]}
    - {table: labevents, items: [51300, 51755], only: corrected}
  mimic_iii:
    - {table: labevents, items: [51301]}
    - {table: labevents, items: [51300], only: corrected}
  eicu:
    - {table: lab, items: [WBC x 1000]}
  hirid:
    - {table: observation_tables, items: [20000700]}

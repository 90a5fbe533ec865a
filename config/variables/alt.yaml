label: Alanine aminotransferase
unit: U/L
normal: [7, 56]
plausible: [10, 5000]
valid: [1, 20000]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [50861]}
  mimic_iii:
    - {table: labevents, items: [50861]}
  eicu:
    - {table: lab, items: [ALT (SGPT)]}
  hirid:
    - {table: observation_tables, items: [20002600]}

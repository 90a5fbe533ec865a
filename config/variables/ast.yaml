label: Aspartate aminotransferase
unit: U/L
normal: [10, 40]
plausible: [10, 8000]
valid: [1, 40000]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [50878]}
  mimic_iii:
    - {table: labevents, items: [50878]}
  eicu:
    - {table: lab, items: [AST (SGOT)]}
  hirid:
    - {table: observation_tables, items: [24000330]}

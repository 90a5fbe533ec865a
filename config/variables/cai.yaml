label: Ionized calcium
unit: mmol/L
normal: [1.1, 1.3]
plausible: [0.4, 2.2]
valid: [0.5, 2]
items:
  mimic_iv:
    - {table: labevents, items: [50808]}
  mimic_iii:
    - {table: labevents, items: [50808]}
  eicu:
    - {table: lab, items: [ionized calcium]}  # sources/databases/eicu.py converts the rows in mg/dL
  hirid:
    - {table: observation_tables, items: [24000522]}

label: INR
normal: [0.8, 1.2]
plausible: [0.5, 20]
valid: [0.5, 30]
ricu_valid: [-.inf, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [51237]}
  mimic_iii:
    - {table: labevents, items: [51237]}
  eicu:
    - {table: lab, items: [PT - INR]}
  hirid:
    - {table: observation_tables, items: [24000567]}

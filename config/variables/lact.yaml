label: Lactate
unit: mmol/L
normal: [0.5, 2]
plausible: [0.1, 20]
valid: [0.05, 50]
ricu_valid: [0, 50]
items:
  mimic_iv:
    - {table: labevents, items: [50813]}
  mimic_iii:
    - {table: labevents, items: [50813]}
  eicu:
    - {table: lab, items: [lactate]}
  hirid:
    - {table: observation_tables, items: [24000524]}
    - {table: observation_tables, items: [24000485, 24000732], only: corrected}  # venous

label: PaO2
unit: mmHg
normal: [75, 100]
plausible: [40, 600]
valid: [20, 720]
ricu_valid: [40, 600]
items:
  mimic_iv:
    - {table: labevents, items: [50821]}
  mimic_iii:
    - {table: labevents, items: [50821]}
  eicu:
    - {table: lab, items: [paO2]}
  hirid:
    - {table: observation_tables, items: [20000200]}

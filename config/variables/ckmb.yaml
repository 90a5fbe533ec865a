label: Creatine kinase MB
unit: ng/mL
normal: [0, 5]
plausible: [0, 500]
valid: [0.01, 2000]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [50911]}
  mimic_iii:
    - {table: labevents, items: [50911]}
  eicu:
    - {table: lab, items: [CPK-MB]}
  hirid:
    - {table: observation_tables, items: [24000220]}

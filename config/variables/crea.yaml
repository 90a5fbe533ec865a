label: Creatinine
unit: mg/dL
normal: [0.6, 1.3]
plausible: [0.1, 20]
valid: [0.1, 30]
ricu_valid: [0, 15]
items:
  mimic_iv:
    - {table: labevents, items: [50912]}
    - {table: labevents, items: [52024], only: corrected}  # from the blood gas analyser
  mimic_iii:
    - {table: labevents, items: [50912]}
  eicu:
    - {table: lab, items: [creatinine]}
  hirid:
    - {table: observation_tables, items: [20000600], factor: 0.011312}

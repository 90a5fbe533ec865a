label: Potassium
unit: mmol/L
normal: [3.5, 5]
plausible: [1, 9]
valid: [1, 12]
ricu_valid: [0, 10]
items:
  mimic_iv:
    - {table: labevents, items: [50971]}
    - {table: labevents, items: [50822], only: corrected}  # from the blood gas analyser
  mimic_iii:
    - {table: labevents, items: [50971]}
    - {table: labevents, items: [50822], only: corrected}  # from the blood gas analyser
  eicu:
    - {table: lab, items: [potassium]}
  hirid:
    - {table: observation_tables, items: [20000500, 24000520, 24000833, 24000867]}

label: Chloride
unit: mmol/L
normal: [96, 106]
plausible: [70, 140]
valid: [60, 170]
ricu_valid: [80, 130]
items:
  mimic_iv:
    - {table: labevents, items: [50902]}
    - {table: labevents, items: [50806], only: corrected}  # from the blood gas analyser
  mimic_iii:
    - {table: labevents, items: [50902]}
    - {table: labevents, items: [50806], only: corrected}  # from the blood gas analyser
  eicu:
    - {table: lab, items: [chloride]}
  hirid:
    - {table: observation_tables, items: [24000439, 24000521]}

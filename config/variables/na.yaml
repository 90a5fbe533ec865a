label: Sodium
unit: mmol/L
normal: [135, 145]
plausible: [90, 170]
valid: [100, 200]
ricu_valid: [110, 165]
items:
  mimic_iv:
    - {table: labevents, items: [50983]}
    - {table: labevents, items: [50824], only: corrected}  # from the blood gas analyser
  mimic_iii:
    - {table: labevents, items: [50983]}
    - {table: labevents, items: [50824], only: corrected}  # from the blood gas analyser
  eicu:
    - {table: lab, items: [sodium]}
  hirid:
    - {table: observation_tables, items: [20000400, 24000519, 24000658, 24000835, 24000866]}

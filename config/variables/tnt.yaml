label: Troponin T
unit: ng/mL
normal: [0, 0.014]   # PULSE's upper limit of 14 is in ng/L
plausible: [0, 1000]
valid: [0, 200]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [51003]}
  mimic_iii:
    - {table: labevents, items: [51003]}
  eicu:
    - {table: lab, items: [troponin - T]}
  hirid:
    - {table: observation_tables, items: [24000806], factor: 0.001}
    - {table: observation_tables, items: [24000538], only: corrected}  # the older assay, in µg/L

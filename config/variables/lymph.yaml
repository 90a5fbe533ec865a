label: Lymphocytes
unit: "%"
normal: [20, 40]
plausible: [0, 90]
valid: [0, 100]
items:
  mimic_iv:
    - {table: labevents, items: [51244]}
    - {table: labevents, items: [51245], only: corrected}
  mimic_iii:
    - {table: labevents, items: [51244]}
  eicu:
    - {table: lab, items: [-lymphs], only: ricu}
    - {table: lab, items: [-lymphs], not_unit: '/ *([uµ]l|mcl|mm|cmm|l\b)', only: corrected}
  hirid:
    - {table: observation_tables, part: lymph_count, items: [24000480]}

label: Alkaline phosphatase
unit: U/L
normal: [44, 147]
plausible: [10, 1200]
valid: [1, 6000]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [50863, 53086]}
  mimic_iii:
    - {table: labevents, items: [50863]}
  eicu:
    - {table: lab, items: [alkaline phos.]}
  hirid:
    - {table: observation_tables, items: [20002700]}

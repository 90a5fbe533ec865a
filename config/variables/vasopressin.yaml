label: Vasopressin
unit: units/min
normal: [0, 0]
plausible: [0, 0.2]
valid: [0, 0.5]
span: rate
hold_minutes: 120
summary: max
items:
  mimic_iv:
    - {table: inputevents, items: [222315]}
  mimic_iii:
    - {table: inputevents_mv, items: [222315]}
    - {table: inputevents_cv, items: [30051]}
  eicu:
    - {table: infusiondrug, pattern: ^vasopressin}
    - {table: infusiondrug, pattern: '/vaso\b|^volume \(ml\) vasopressin', only: corrected}
  hirid:
    - {table: pharma_records, items: [112, 113]}

label: Dobutamine
unit: mcg/kg/min
normal: [0, 0]
plausible: [0, 50]
valid: [0, 50]
span: rate
hold_minutes: 120
summary: max
items:
  mimic_iv:
    - {table: inputevents, items: [221653]}
  mimic_iii:
    - {table: inputevents_mv, items: [221653]}
    - {table: inputevents_cv, items: [30042, 30306]}
  eicu:
    - {table: infusiondrug, pattern: ^dobu}
    - {table: infusiondrug, pattern: '^volume \(ml\) dobu', only: corrected}
  hirid:
    - {table: pharma_records, items: [426]}

label: Epinephrine
unit: mcg/kg/min
normal: [0, 0]
plausible: [0, 3]
valid: [0, 5]
span: rate
hold_minutes: 120
summary: max
items:
  mimic_iv:
    - {table: inputevents, items: [221289]}
  mimic_iii:
    - {table: inputevents_mv, items: [221289]}
    - {table: inputevents_cv, items: [30119, 30309]}
    - {table: inputevents_cv, items: [30044]}  # in mcg/min
  eicu:
    - {table: infusiondrug, pattern: '^epi( |n)'}
    - {table: infusiondrug, pattern: '^adrenalin|^volume \(ml\) epineph', only: corrected}
  hirid:
    - {table: pharma_records, items: [71, 1000649, 1000650, 1000655, 1000750]}

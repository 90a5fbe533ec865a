label: Phenylephrine
unit: mcg/kg/min
normal: [0, 0]
plausible: [0, 10]
valid: [0, 20]
span: rate
hold_minutes: 120
summary: max
items:
  mimic_iv:
    - {table: inputevents, items: [221749, 229630, 229631, 229632]}
  mimic_iii:
    - {table: inputevents_mv, items: [221749]}
    - {table: inputevents_cv, items: [30127, 30128]}
  eicu:
    - {table: infusiondrug, pattern: '^(phenylephrine|neo.?syn)'}
    - {table: infusiondrug, pattern: '^volume \(ml\) phenyleph', only: corrected}

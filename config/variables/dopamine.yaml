label: Dopamine
unit: mcg/kg/min
normal: [0, 0]
plausible: [0, 50]
valid: [0, 50]
span: rate
hold_minutes: 120
summary: max
items:
  mimic_iv:
    - {table: inputevents, items: [221662]}
  mimic_iii:
    - {table: inputevents_mv, items: [221662]}
    - {table: inputevents_cv, items: [30043, 30307]}
    - {table: inputevents_cv, items: [30125], only: ricu}  # milrinone
  eicu:
    - {table: infusiondrug, pattern: ^dopa}
    - {table: infusiondrug, pattern: '^volume \(ml\) dopa', only: corrected}

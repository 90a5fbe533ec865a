label: Norepinephrine
unit: mcg/kg/min
normal: [0, 0]
plausible: [0, 3]
valid: [0, 5]
span: rate
hold_minutes: 120
summary: max
items:
  mimic_iv:
    - {table: inputevents, items: [221906]}
  mimic_iii:
    - {table: inputevents_mv, items: [221906]}
    - {table: inputevents_cv, items: [30120]}
    - {table: inputevents_cv, items: [30047]}  # in mcg/min
  eicu:
    - {table: infusiondrug, pattern: ^norepi}
    - {table: infusiondrug, pattern: '^levophed|\blevo\b|^volume \(ml\) (norepi|levophed)', only: corrected}
  hirid:
    - {table: pharma_records, items: [1000462, 1000656, 1000657, 1000658]}

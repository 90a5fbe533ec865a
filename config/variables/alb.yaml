label: Albumin
unit: g/dL
normal: [3.5, 5]
plausible: [0.5, 6]
valid: [0.3, 7]
ricu_valid: [0, 6]
items:
  mimic_iv:
    - {table: labevents, items: [50862, 53085]}
  mimic_iii:
    - {table: labevents, items: [50862]}
  eicu:
    - {table: lab, items: [albumin]}
  hirid:
    - {table: observation_tables, items: [24000605], factor: 0.1}

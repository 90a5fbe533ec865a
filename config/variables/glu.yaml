label: Glucose
unit: mg/dL
normal: [70, 140]
plausible: [25, 1000]
valid: [5, 2000]
ricu_valid: [0, 1000]
items:
  mimic_iv:
    - {table: chartevents, items: [225664], only: corrected}  # finger stick; the other charted labs repeat labevents
    - {table: labevents, items: [50809, 50931]}
  mimic_iii:
    - {table: chartevents, items: [225664], only: corrected}  # finger stick; the other charted labs repeat labevents
    - {table: chartevents, items: [807], only: corrected}
    - {table: labevents, items: [50809, 50931]}
  eicu:
    - {table: nursecharting, items: [Bedside Glucose], only: corrected}
    - {table: lab, items: [glucose, bedside glucose]}
  hirid:
    - {table: observation_tables, items: [20005110, 24000523, 24000585], factor: 18.016}

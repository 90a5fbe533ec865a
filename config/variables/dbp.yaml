label: Diastolic blood pressure
unit: mmHg
normal: [60, 80]
plausible: [10, 200]
valid: [5, 200]
ricu_valid: [0, 200]
items:
  mimic_iv:
    - {table: chartevents, items: [220051, 220180]}
    - {table: chartevents, items: [225310, 224643, 227242], only: corrected}
  mimic_iii:
    - {table: chartevents, items: [8368, 8441, 8555, 220051, 220180]}
    - {table: chartevents, items: [225310, 224643, 227242], only: corrected}
    - {table: chartevents, items: [8440], only: corrected}
  eicu:
    - {table: vitalperiodic, column: systemicdiastolic}
    - {table: vitalaperiodic, column: noninvasivediastolic}
    - {table: nursecharting, items: [Non-Invasive BP Diastolic, Invasive BP Diastolic], only: corrected}
  hirid:
    - {table: observation_tables, items: [120]}
    - {table: observation_tables, items: [620], only: corrected}

label: Systolic blood pressure
unit: mmHg
normal: [90, 120]
plausible: [30, 300]
valid: [20, 300]
ricu_valid: [0, 300]
items:
  mimic_iv:
    - {table: chartevents, items: [220050, 220179]}
    - {table: chartevents, items: [225309, 224167, 227243], only: corrected}  # a second line, and by hand
  mimic_iii:
    - {table: chartevents, items: [51, 455, 6701, 220050, 220179]}
    - {table: chartevents, items: [225309, 224167, 227243], only: corrected}  # a second line, and by hand
    - {table: chartevents, items: [442], only: corrected}
  eicu:
    - {table: vitalperiodic, column: systemicsystolic}
    - {table: vitalaperiodic, column: noninvasivesystolic}
    - {table: nursecharting, items: [Non-Invasive BP Systolic, Invasive BP Systolic], only: corrected}
  hirid:
    - {table: observation_tables, items: [100]}
    - {table: observation_tables, items: [600], only: corrected}  # cuff

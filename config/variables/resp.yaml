label: Respiratory rate
unit: /min
normal: [12, 20]
plausible: [4, 80]
valid: [1, 120]
ricu_valid: [0, 120]
items:
  mimic_iv:
    - {table: chartevents, items: [220210, 224690]}
    - {table: chartevents, items: [224688, 224689], only: ricu}  # the ventilator's set rate; spontaneous breaths only
  mimic_iii:
    - {table: chartevents, items: [618, 220210, 224690]}
    - {table: chartevents, items: [619, 224688, 224689], only: ricu}  # set rates; spontaneous breaths only
    - {table: chartevents, items: [615], only: corrected}
  eicu:
    - {table: vitalperiodic, column: respiration}
    - {table: nursecharting, items: [Respiratory Rate]}
  hirid:
    - {table: observation_tables, items: [300, 310]}
    - {table: observation_tables, items: [5685], only: corrected}

label: Mean arterial pressure
unit: mmHg
normal: [65, 100]
plausible: [20, 250]
valid: [10, 250]
ricu_valid: [0, 250]
items:
  mimic_iv:
    - {table: chartevents, items: [220052, 220181, 225312]}
  mimic_iii:
    - {table: chartevents, items: [52, 443, 456, 220052, 220181, 225312]}
    - {table: chartevents, items: [6702], only: corrected}
    - {table: chartevents, items: [6072], only: ricu}  # vision fields
  eicu:
    - {table: vitalperiodic, column: systemicmean}
    - {table: vitalaperiodic, column: noninvasivemean}
    - table: nursecharting
      items: [Non-Invasive BP Mean, Invasive BP Mean, MAP (mmHg), Arterial Line MAP (mmHg)]
      only: corrected
  hirid:
    - {table: observation_tables, items: [110, 610]}

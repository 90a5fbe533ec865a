label: Heart rate
unit: bpm
normal: [60, 100]
plausible: [20, 320]
valid: [10, 300]
ricu_valid: [0, 300]
items:
  mimic_iv:
    - {table: chartevents, items: [220045]}
  mimic_iii:
    - {table: chartevents, items: [211, 220045]}
  eicu:
    - {table: vitalperiodic, column: heartrate}
    - {table: nursecharting, items: [Heart Rate, Pulse], only: corrected}
  hirid:
    - {table: observation_tables, items: [200]}

label: C-reactive protein
unit: mg/L
normal: [0, 10]
plausible: [0, 500]
valid: [0.01, 900]
ricu_valid: [0, .inf]
items:
  mimic_iv:
    - {table: labevents, items: [50889], unit: mg/dl, factor: 10}
  mimic_iii:
    - {table: labevents, items: [50889], unit: mg/dl, factor: 10}
  eicu:
    - {table: lab, items: [CRP], unit: mg/dl, factor: 10}
    - {table: lab, items: [CRP-hs], unit: mg/dl, factor: 10, only: corrected}
  hirid:
    - {table: observation_tables, items: [20002200]}

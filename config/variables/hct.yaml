label: Hematocrit
unit: "%"
normal: [36, 50]
plausible: [10, 70]
valid: [5, 80]

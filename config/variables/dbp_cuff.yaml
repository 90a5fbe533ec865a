label: Diastolic blood pressure by cuff
unit: mmHg
normal: [60, 80]
plausible: [10, 200]
valid: [5, 200]

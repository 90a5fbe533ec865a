label: Systolic blood pressure by cuff
unit: mmHg
normal: [90, 120]
plausible: [30, 300]
valid: [20, 300]

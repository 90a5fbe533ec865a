label: Mean arterial pressure by cuff
unit: mmHg
normal: [65, 100]
plausible: [20, 250]
valid: [10, 250]

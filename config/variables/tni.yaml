label: Troponin I
unit: ng/mL
normal: [0, 0.04]
plausible: [0, 1000]
valid: [0, 900]

label: Cholesterol
unit: mg/dL
normal: [125, 200]
plausible: [20, 600]
valid: [10, 2000]

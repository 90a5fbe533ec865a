label: Arterial oxygen saturation
unit: "%"
normal: [95, 100]
plausible: [20, 100]
valid: [10, 100]

# One value, at the ICU admission.
label: Time in hospital before the ICU
unit: h
valid: [-24, 8784]

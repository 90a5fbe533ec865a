# The weights of mimic-code's norepinephrine_equivalent_dose, after Goradia et al., J Crit Care 2021.
label: Norepinephrine equivalent
unit: mcg/kg/min
normal: [0, 0]
plausible: [0, 5]
valid: [0, 15]
span: rate
summary: max
sum_of: {norepinephrine: 1, epinephrine: 1, phenylephrine: 0.1, dopamine: 0.01, vasopressin: 2.5}

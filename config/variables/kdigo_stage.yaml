# The stage of acute kidney injury as it was known, in each hour with a new creatinine or urine rate. It is the higher
# of the stages that the two criteria gave last. Dialysis is no criterion.
label: KDIGO stage
normal: [0, 0]
plausible: [0, 3]
valid: [0, 3]
summary: max
score: kdigo

# In every hour, each organ's worst points of the last 24 hours, as they were known. An organ without a value has none.
label: SOFA score
normal: [0, 0]
plausible: [0, 24]
valid: [0, 24]
summary: max
score: sofa

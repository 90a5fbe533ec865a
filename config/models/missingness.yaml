# A baseline that sees what was measured and when, and no value. It shows how much the staff's orders give away.
extends: lightgbm_extra
history: missingness
params: {colsample_bytree: 0.5}

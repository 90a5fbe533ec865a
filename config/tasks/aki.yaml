# First KDIGO stage of 1 or more, predicted every hour.
kind: aki
window_hours: 6
horizon_hours: 6

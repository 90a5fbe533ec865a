# First Sepsis-3 onset, predicted every hour.
kind: sepsis
window_hours: 6
horizon_hours: 6

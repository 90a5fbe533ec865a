# Death, predicted once, from the first day.
kind: mortality
window_hours: 24
death: icu  # or hospital

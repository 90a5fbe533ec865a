# MIMIC-DOS: does SOFA worsen after an hour in which a calm, pain-free patient was hypotensive?
kind: dos
horizon_hours: 12
dos:
  discordant:  # an hour must pass every step
    - pain at most 0: pain_max_last1h <= 0
    - RASS above -3 and at most 0: rass_min_last1h > -3 and rass_max_last1h <= 0
    - MAP below 65 for over 5 minutes: map_low_minutes_last1h_thr65 > 5
  map_hold_minutes: 60
  lab_time: result  # or draw; for lactate and white cells
  sofa_rise: 2
  full_follow_up: true
  overlap_hours: 12
  locked_per_class: 500
  training_cases: 400
  validation_share: 0.2
  # locked_ids: my_ids.csv  # columns stay_id and hour, in place of the draw

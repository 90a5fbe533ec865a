# The time to death in hospital, from the first 48 hours of each record of the PhysioNet/CinC Challenge 2012.
# A discharge alive competes. Later deaths are not used, since the survivors have no time of censoring.
# The outcome files count whole days from the ICU admission, so each time is the middle of its day.
# A stay has no time, and is left out, if it lacks a length, or has a survival under the challenge's least of 2 days.
kind: time_to_event
sources: [challenge_2012]
events: |
  select
    stay_id,
    case when hospital_days is not null and coalesce(survival_days, 2) >= 2
      then (if(died_hospital, survival_days, hospital_days) + 0.5) * 1440
    end as minute,
    if(died_hospital, 'death', 'discharge') as event
  from stays
event: death
horizons_hours: [72, 168, 672]
window_hours: 49  # the last holds only the readings at 48:00
exclusions: false
question: death during this hospital admission

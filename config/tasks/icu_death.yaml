# The time to death in the ICU, predicted once, from the first day. A discharge alive competes with it.
kind: time_to_event
events: |
  select
    stay_id,
    if(died_icu, greatest(least(death_minute, los_minutes), 0), los_minutes) as minute,
    case died_icu when true then 'death' when false then 'discharge' end as event
  from stays
event: death
horizons_hours: [24, 72, 168]
window_hours: 24
question: death during this ICU stay

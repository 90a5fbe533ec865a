# The second day's median creatinine, predicted once, from the first day, for stays that last 48 hours.
# It is `kidney_function` of YAIB (van de Water et al., ICLR 2024), whose first day has the hours 0 to 24.
kind: outcome
type: number
unit: mg/dL
variable: crea
label: |
  with hours as (
    select stay_id, minute // 60 as hour, median(value) as value from events where variable = 'crea' group by all
  )
  select stay_id, median(value) as label
  from hours join stays using (stay_id)
  where hour between 25 and 48 and los_minutes >= 48 * 60
  group by all
window_hours: 25
question: the patient's median creatinine over the next 24 hours

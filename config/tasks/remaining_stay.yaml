# The whole hours that are left of the ICU stay, at most a week's, predicted every hour.
# It is `los` of YAIB (van de Water et al., ICLR 2024), which counts from the start of the sample's hour.
kind: labels
type: number
unit: hours
rows: select stay_id, hour, least(los_minutes // 60 - hour, 168) as label from hourly join stays using (stay_id)
window_hours: 6
first_hour: 0
question: the time that the patient will still spend in the ICU, counting a week or more as 168 hours

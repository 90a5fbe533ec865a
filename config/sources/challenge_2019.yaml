# The PhysioNet/CinC Challenge 2019: sepsis, 40,336 stays of two hospitals. docs/data.md gives the credit.
kind: icubench.sources.challenges.challenge_2019.read
sets: [A, B]
variables: [etco2, sao2, tni, hct, hours_before_icu, surgical_unit]
columns: {first_hour: number}  # of the record, which may begin after the admission
known_at_admission: [first_hour]
lacks: [mortality]
whole_stays: false  # a septic record ends a few hours after the onset
max_hours: 8784
demo:
  kind: icubench.sources.challenges.challenge_2019.download
  url: https://physionet.org/files/challenge-2019/1.0.0
  megabytes: 255

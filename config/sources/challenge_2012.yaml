# The PhysioNet/CinC Challenge 2012: death in hospital, 12,000 stays. docs/data.md gives the credit.
kind: icubench.sources.challenges.challenge_2012.read
sets: [a, b, c]
variables: [gcs, ventilation, sao2, tni, hct, chol, sbp_cuff, dbp_cuff, map_cuff, surgical_unit, cardiac_unit]
# Those from the outcome files are no model's input.
columns: {set: text, saps_i: number, sofa: number, hospital_days: number, survival_days: number}
known_at_admission: [set]
lacks: [sepsis]
whole_stays: false  # every record ends at hour 48
demo:
  kind: icubench.sources.challenges.challenge_2012.download
  url: https://physionet.org/files/challenge-2012/1.0.0
  megabytes: 85

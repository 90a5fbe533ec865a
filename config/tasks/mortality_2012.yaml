# The task of the PhysioNet/CinC Challenge 2012: death in hospital, from the first 48 hours of every record.
kind: outcome
sources: [challenge_2012]
label: select stay_id, died_hospital as label from stays
window_hours: 49  # the last holds only the readings at 48:00
exclusions: false
metric: min_se_ppv
question: death in hospital
published:
  - by: Johnson et al., first place
    metric: min_se_ppv
    value: 0.5353
    setting: trained on set a and scored on set c
    comparable: only with a test on set c; set b holds other patients
    beside: {split: a to *}
  - by: GRU-D, as Horn et al. are quoted
    metric: auroc
    value: 0.863
    setting: the SeFT paper's split of all three sets
    comparable: no; it learnt from about twice as many stays, and was tested on others
    beside: {split: a to *}
  - by: MTM, as quoted
    metric: auroc
    value: 0.880
    setting: Raindrop's five splits of all three sets
    comparable: the same stays, perhaps in other shuffles
    beside: {split: 5 splits in raindrop.*}
  - by: MTM, as quoted
    metric: auprc
    value: 0.586
    setting: Raindrop's five splits of all three sets
    comparable: the same stays, perhaps in other shuffles
    beside: {split: 5 splits in raindrop.*}
  - by: GRU-D, as ViTST's authors give it
    metric: auroc
    value: 0.819
    setting: Raindrop's five splits of all three sets
    comparable: the same stays, perhaps in other shuffles
    beside: {split: 5 splits in raindrop.*, model: gru_d}

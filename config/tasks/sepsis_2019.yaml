# The task of the PhysioNet/CinC Challenge 2019: every row of every record, positive from 6 hours before the onset on.
kind: labels
sources: [challenge_2019]
rows: |
  select stay_id, hour,
    coalesce(hour >= sepsis_onset_minute // 60 - 6, false) as label,
    nullif(sepsis_onset_minute // 60, first_hour::bigint) as onset_hour  -- unknown if the first row is positive
  from hourly join stays using (stay_id)
  where hour >= first_hour and hour < los_hours
first_hour: 0
exclusions: false
metric: utility
question: sepsis, present now or beginning within the next 6 hours
published:
  - by: Morrill et al., first place
    metric: utility
    value: 0.430
    setting: five folds of these 40,336 stays; 0.360 on the hidden test sets
    comparable: the same stays and scorer, in other folds
    beside: {split: 5 folds, sets: []}
  - by: Zabihi et al., third place
    metric: utility
    value: 0.428
    setting: cross-validated on these stays; 0.339 on the hidden test sets
    comparable: the same stays and scorer, in other folds
    beside: {split: 5 folds, sets: []}
  - by: Morrill et al., the hour alone
    metric: utility
    value: 0.282
    setting: five folds of these stays
    comparable: the same stays and scorer, in other folds
    beside: {split: 5 folds, sets: [], model: clock}
  - by: Vionex Digital Solutions, A to B
    metric: utility
    value: 0.308
    setting: the best of six models, trained on 70% of hospital A and scored on all of B; not peer-reviewed
    comparable: the same test stays, but ours learns from more of A
    beside: {sets: [B], transferred: true, test_set: all}
  - by: Vionex Digital Solutions, B to A
    metric: utility
    value: 0.303
    setting: the best of six models, trained on 70% of hospital B and scored on all of A; not peer-reviewed
    comparable: the same test stays, but ours learns from more of B
    beside: {sets: [A], transferred: true, test_set: all}
  - by: Vionex Digital Solutions, a causal GRU within A
    metric: auroc
    value: 0.812
    setting: one split of hospital A; not peer-reviewed
    comparable: the same hospital, in another split
    beside: {sets: [A], model: causal_tcn}
  - by: Vionex Digital Solutions, a causal GRU within B
    metric: auroc
    value: 0.845
    setting: one split of hospital B; not peer-reviewed
    comparable: the same hospital, in another split
    beside: {sets: [B], model: causal_tcn}

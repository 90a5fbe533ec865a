# Predicts ahead of onset, from what is known at the time. docs/tasks.md explains each choice.
items: corrected
unlinked_labs: link
binning: floor
body_size: as_known
lab_time: result
eligibility: so_far
onset_labels: before
urine_criterion: kdigo
suspected_infection: complete
split: patients_by_time
small_test_set: weighted

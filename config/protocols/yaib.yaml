# What YAIB's cohorts and PULSE's code do, faults included, for figures comparable with their papers.
items: ricu
unlinked_labs: drop
binning: yaib
body_size: stay_median
lab_time: draw
eligibility: whole_stay
onset_labels: around
urine_criterion: yaib
suspected_infection: yaib
split: stays_by_id
small_test_set: pulse

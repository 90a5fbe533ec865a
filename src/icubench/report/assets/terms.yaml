# Each page explains the terms that it uses, at its end and over the headings of its tables.
full: The test set that holds every sample of the test split.
small: A test set drawn from the full one, so that an LLM can afford it. Its samples are weighted, so that its scores estimate the full set's. Under `yaib` it is PULSE's own draw, whose scores do not.
locked: MIMIC-DOS's balanced test set, with as many samples that worsen as samples that do not.
pool: MIMIC-DOS's test set at the natural prevalence. It holds every eligible sample except those of the patients used for training and validation.
first: The test set of the first of several repeated splits. Methods that are not fitted again in each repeat are compared on it.
sample: One stay at one hour, with the question whether the outcome follows.
rank: The place among the rows of one task, dataset and test set, by the metric that the task is ranked by.
tier: Rows of one tier cannot be told from that tier's best. The next tier starts at the first row that is clearly below it.
one-sided: The method gives nearly always the same answer. It is right in at least 90% of one class and at most 10% of the other.
tiny: The test set has under 100 patients, or under 20 with the outcome, so its figures are weak evidence.
synthetic: The stays were generated. Such results show that the workflow runs, and say nothing about patients.
withheld: The figure rests on so few patients that it is not published. A method's decisions are withheld where it makes few true or false alarms, or misses few.
recalibrated: The method's scores were mapped to probabilities on this dataset's validation split. Their order, and so AUROC and AUPRC, stay the same.
valid: The share of an LLM's answers that could be read. Any other answer counts as the worst one possible.
weighted: The small test set's samples are weighted back to the full set, which undoes its excess of positives.
history: The hours before a sample that the model sees.
protocol: The rules for exclusions, labels and the split. `prospective` uses only what was known at the hour, and `yaib` follows the YAIB benchmark.
AUROC: The chance that a positive sample scores above a negative one. Guessing gives 0.5.
AUPRC: The average precision over all thresholds. Guessing gives the share of positives.
MCC: Matthews' correlation between the decisions and the outcomes, from -1 to 1. Guessing gives 0.
sensitivity: The share of positive samples that raise an alarm.
specificity: The share of negative samples that raise no alarm.
TPR: The true positive rate, or sensitivity.
TNR: The true negative rate, or specificity.
PPV: The positive predictive value, which is the share of alarms that are right.
balanced accuracy: The mean of sensitivity and specificity. Guessing gives 0.5.
G-mean: The square root of sensitivity times specificity. Answering always the same gives 0.
utility: The score of PhysioNet's 2019 challenge, which rewards early alarms. Never raising an alarm gives 0, and the best alarms give 1.
Brier score: The mean squared difference between probability and outcome. Lower is better.
calibration slope: Ideally 1. Below 1 the probabilities are too extreme, and above 1 too timid.
calibration intercept: Ideally 0. Below 0 the probabilities are too high on the whole, and above 0 too low.
net benefit: True alarms per sample, less false ones weighted by the odds of the threshold. A method is of use where it lies above both alarming always and never.
importance: The AUROC that a model loses, or the error that it gains, when each held-out stay gets another stay's values of one variable. Variables that carry the same information hide each other.
PULSE score: PULSE's mean of AUROC, AUPRC and MCC, from 0 to 100, less a penalty for answers that are invalid or contradict themselves.
unsupported claims: The share of the statements in an LLM's explanations that disagree with what it was shown.
MAE: The mean absolute error of a predicted number, in its unit. Lower is better.
RMSE: The root of the mean squared error, in which large errors weigh more.
bias: The mean of the predicted less the observed.
interval coverage: The share of true values within their 90% intervals.
cumulative incidence: The share that has had the event by a time. Those who had a competing event first never have it.
C-index: The chance that a sample with the event by the horizon has a higher risk than one whose event comes later or never.
censored: Followed for too short a time to know the outcome. Other samples are weighted to stand for these.

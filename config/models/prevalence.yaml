# The floor: every sample gets the training split's prevalence.
kind: prevalence

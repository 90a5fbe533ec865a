# The floor of a number: every sample gets the training split's median.
kind: median

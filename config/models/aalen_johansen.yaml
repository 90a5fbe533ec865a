# The floor of a time to an event: every sample gets the training split's cumulative incidence.
kind: aalen_johansen

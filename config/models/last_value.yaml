# The latest value of the task's `variable`. A model of a later value has to beat this.
kind: last_value

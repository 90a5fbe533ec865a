# Ridge regression, whose penalty the validation split chooses.
kind: linear_regression

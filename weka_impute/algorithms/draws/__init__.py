"""Multiple imputation by chained equations.

`sampler` is the way in. For each `stratum` it sets up the `equations`, and runs a `chain` for each draw. A
chain visits the columns in turn, and draws each from the one of the `models` that `choice` made for its entry
in `targets`: a regression from `linear`, `residuals`, `logistic`, `counts` or `multilevel`. Its `predictors`
are the `terms` that `selection` picked, their `curves`, and if need be the votes of a `forest`. A covariate
is drawn `compatible` with the `analysis`, or with one of the `outcomes` that were found.
"""

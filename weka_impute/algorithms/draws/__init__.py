"""Multiple imputation by chained equations.

`sampler` is the way in. For each `stratum` it sets up the `equations`, and runs a `chain` for each draw. A
chain visits the columns in turn, and draws each from the one of the `models` that `choice` made for it: a
regression from `linear`, `logistic`, `counts` or `multilevel`, on the `terms` that `selection` picked, and if
need be on the votes of a `forest`. A covariate is drawn `compatible` with its outcome or the `analysis`.
"""

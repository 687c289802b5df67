"""Multiple imputation by chained equations.

`sampler` is the way in. It splits the table into strata and runs a `chain` for each draw. A chain visits
the columns in turn, and draws each from the model that `conditionals` chose for it: a regression from
`linear`, `logistic` or `multilevel`, on the `terms` that `selection` picked, and if need be on the votes of
a `forest`. With an analysis, `compatible` takes over the columns of its `formula`.
"""

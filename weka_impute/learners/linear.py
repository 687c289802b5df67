"""A linear model of one column: least squares, robust on request, and logistic for labels."""

from dataclasses import dataclass

from weka_impute.learners.interface import Learner


@dataclass(frozen=True, eq=False)
class LinearLearner(Learner):
    robust: bool = False

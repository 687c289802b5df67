"""Multinomial logistic regression as a column learner."""

from dataclasses import dataclass

import numpy as np

from weka_impute.learners.design import Design
from weka_impute.learners.interface import Learner, Predictor
from weka_impute.learners.linear_models import fit_logistic
from weka_impute.learners.rowwise import ordered_product
from weka_impute.learners.sampling import relative_weights
from weka_impute.table import Floats, Table

_RIDGE = 1.0


@dataclass(frozen=True, eq=False)
class LogisticPredictor(Predictor):
    design: Design
    equations: Floats  # a column of coefficients for each label

    def predict(self, cells: Floats) -> Floats:
        scores = np.ascontiguousarray(ordered_product(self.design(cells), self.equations))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class LogisticLearner(Learner):
    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        design, labels = Design.fit(table, target), table.cells[:, target].astype(np.intp)
        seen, codes = np.unique(labels, return_inverse=True)
        ridge = _RIDGE * (2 if len(seen) == 2 else 1)  # two labels share one set of slopes
        fitted = fit_logistic(design(table.cells)[:, 1:], codes, len(seen), relative_weights(table), ridge)
        equations = np.zeros((len(fitted), table.label_counts[target]))
        equations[0] = -np.inf
        equations[:, seen] = np.roll(fitted, 1, axis=0)  # the design has its ones first
        return LogisticPredictor(design, equations)

"""Multinomial logistic regression as a column learner."""

import warnings
from dataclasses import dataclass

import numpy as np

from weka_impute.learners.design import Design
from weka_impute.learners.interface import Learner, Predictor
from weka_impute.learners.rowwise import ordered_product
from weka_impute.table import Floats, Table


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
        from sklearn.linear_model import LogisticRegression

        design = Design.fit(table, target)
        weights = table.row_weights / table.row_weights.mean() if table.row_weights.any() else None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about many labels and slow convergence; the fit is usable
            fit = LogisticRegression(tol=1e-3).fit(
                design(table.cells), table.cells[:, target].astype(int), weights
            )
        equations = np.zeros((fit.n_features_in_, table.label_counts[target]))
        equations[0] = -np.inf
        equations[:, fit.classes_] = 0
        # Of two labels, only the second gets an equation.
        equations[:, fit.classes_[-len(fit.coef_) :]] = fit.coef_.T
        equations[0, fit.classes_[-len(fit.coef_) :]] += fit.intercept_
        return LogisticPredictor(design, equations)

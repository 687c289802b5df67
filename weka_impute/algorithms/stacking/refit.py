"""A ridge regression on completed rows, for a column that is mostly gaps.

A round of EM moves a column's coefficients only by the share of it that is observed, so a few rounds leave
such a column far from its best line. Regression gets there at once.
"""

from dataclasses import dataclass

import numpy as np

from weka_impute.learners.mixtures import Singles
from weka_impute.learners.rowwise import ordered_product
from weka_impute.table import Floats

_RIDGES = 10.0 ** np.arange(-2, 4.1, 0.5)  # in rows' worth of noise


@dataclass(frozen=True, eq=False)
class Line:
    intercept: Floats
    slopes: Floats

    @classmethod
    def fit(cls, inputs: Singles, outputs: Singles, weights: Floats) -> tuple["Line", Singles]:
        """The line whose ridge has the least leave-one-out error, and its leave-one-out predictions."""
        weights = weights / weights.mean()
        centre, mean = (np.average(values, axis=0, weights=weights) for values in (inputs, outputs))
        centred, wanted = inputs - centre, outputs - mean
        spreads, directions = np.linalg.eigh((centred.T * weights) @ centred)
        turned = centred @ directions
        pulls, squares = (turned.T * weights) @ wanted, np.square(turned)

        def attempt(ridge: float) -> tuple[float, Floats, Floats]:
            inverse = 1 / (np.maximum(spreads, 0) + ridge)
            slopes, leverage = pulls * inverse[:, None], (squares @ inverse + 1 / len(weights)) * weights
            errors = (turned @ slopes - wanted) / np.maximum(1 - leverage, 1e-9)[:, None]
            return float(weights @ np.square(errors).sum(axis=1)), directions @ slopes, errors

        _, slopes, errors = min(map(attempt, _RIDGES), key=lambda found: found[0])
        return cls(mean - centre @ slopes, slopes), (outputs + errors).astype(np.float32)

    def predict(self, inputs: Singles) -> Singles:
        return (ordered_product(inputs.astype(np.float64), self.slopes) + self.intercept).astype(np.float32)

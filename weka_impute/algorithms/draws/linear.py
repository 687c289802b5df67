"""Linear regression with normal errors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np
from scipy.special import ndtri

from weka_impute.algorithms.draws.regression import (
    Rows,
    Sample,
    Visit,
    combine,
    gram,
    normal_noise,
    plus_diagonal,
)
from weka_impute.algorithms.draws.sampling import Uniforms
from weka_impute.table import Floats


@dataclass(frozen=True, eq=False)
class NormalFit:
    mean: Callable[[Rows], Floats]
    deviation: float

    def draw(self, rows: Rows, uniforms: Uniforms, shift: float = 0.0) -> Floats:
        return self.mean(rows) + self.deviation * ndtri(uniforms())

    def log_density(self, rows: Rows, y: Floats) -> Floats:
        return -0.5 * np.square((y - self.mean(rows)) / self.deviation)


class NormalRegression(Protocol):
    def __call__(self, sample: Sample, visit: Visit, /) -> NormalFit: ...


class LeastSquares(NamedTuple):
    coefficients: Floats
    precision: Floats
    residuals: Floats


def least_squares(sample: Sample, penalties: Floats | float) -> LeastSquares:
    x = sample.rows.x
    precision = plus_diagonal(gram(x, sample.weights), penalties)
    coefficients = np.linalg.solve(precision, x @ (sample.weights * sample.y))
    return LeastSquares(coefficients, precision, sample.y - coefficients @ x)


def penalties_of(sample: Sample, unexplained: float) -> Floats:
    """The ridge, and a prior so weak that it only tames directions in which the rows hardly vary."""
    penalties = sample.ridge + 0.01 * unexplained
    penalties[0] = 0
    return penalties


def freedom_of(sample: Sample) -> float:
    return max(sample.weights.sum() - np.count_nonzero(sample.ridge == 0), 2.0)


@dataclass(frozen=True)
class Linear:
    """Bayesian linear regression (Rubin 1987, p. 167), which is mice's `norm`."""

    unexplained: float  # roughly the residual variance

    def __call__(self, sample: Sample, visit: Visit) -> NormalFit:
        penalties = penalties_of(sample, self.unexplained)
        estimate, precision, residuals = least_squares(sample, penalties)
        squares = sample.weights @ (residuals * residuals) + sample.ridge @ (estimate * estimate)
        deviation = float(np.sqrt(squares / visit.rng.chisquare(freedom_of(sample)))) + 1e-12
        drawn = estimate + deviation * np.linalg.solve(precision, normal_noise(precision, visit.rng))
        return NormalFit(lambda rows: combine(rows.x, drawn), deviation)

"""Negative binomial regression, which is Poisson regression where counts vary no more than their mean."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from weka_impute.algorithms.draws.regression import Mode, Rows, Sample, Visit, combine, gram, maximize
from weka_impute.algorithms.draws.sampling import Uniforms
from weka_impute.table import Floats

MOST_COUNT = 200
_STABILISER = 0.5
_LEAST_DISPERSION = 1e-4


class _CountFit(NamedTuple):
    coefficients: Floats
    dispersion: float  # the variance is the mean plus so many times its square

    def draw(self, rows: Rows, uniforms: Uniforms, shift: float = 0.0) -> Floats:
        """By summing the chances of 0, 1, 2 and so on, until they pass a row's uniform number."""
        means, size = _means(combine(rows.x, self.coefficients)), 1 / self.dispersion
        ratios = means / (means + size)
        chances, left = np.exp(size * np.log1p(-ratios)), uniforms()
        counts = np.zeros_like(left)
        for count in range(2 * MOST_COUNT):
            left = left - chances
            if not (beyond := left > 0).any():
                break
            counts += beyond
            chances = chances * ratios * ((count + size) / (count + 1))
        return counts

    def log_density(self, rows: Rows, y: Floats) -> Floats:
        return _log_kernel(y, _means(combine(rows.x, self.coefficients)), self.dispersion)


@dataclass(frozen=True, eq=False)
class NegativeBinomial:
    mode: Mode  # of an earlier fit, from which Newton's method starts
    dispersion: float
    log_likelihood: float

    @classmethod
    def estimate(cls, sample: Sample) -> Self:
        y, start = sample.y, np.zeros(len(sample.ridge))
        start[0] = np.log(y.mean())
        poisson = _maximize(sample, start, _LEAST_DISPERSION).estimate
        dispersion = _dispersion(sample, poisson)[0]
        mode, size = _maximize(sample, poisson, dispersion), 1 / dispersion
        constants = gammaln(y + size) - gammaln(size) - gammaln(y + 1) - y * np.log(size)
        return cls(mode, dispersion, mode.log_likelihood + sample.weights @ constants)

    def __call__(self, sample: Sample, visit: Visit) -> _CountFit:
        mode = _maximize(sample, self.mode.estimate, self.dispersion)
        dispersion, error = _dispersion(sample, mode.estimate)
        coefficients = mode.perturbed(*_penalties(sample), visit.rng)
        return _CountFit(coefficients, max(visit.rng.normal(dispersion, error), _LEAST_DISPERSION))

    def working_residuals(self, sample: Sample) -> tuple[Floats, Floats]:
        means = _means(self.mode.estimate @ sample.rows.x)
        return (sample.y - means) / (1 + self.dispersion * means), means / (1 + self.dispersion * means)


def _means(scores: Floats) -> Floats:
    return np.exp(scores.clip(-30, np.log(MOST_COUNT)))


def _log_kernel(y: Floats, means: Floats, dispersion: float) -> Floats:
    return y * np.log(means) - (y + 1 / dispersion) * np.log1p(dispersion * means)


def _penalties(sample: Sample) -> tuple[Floats, Floats]:
    return np.append(0, np.full(len(sample.ridge) - 1, _STABILISER)), sample.ridge * min(sample.y.mean(), 1)


def _dispersion(sample: Sample, coefficients: Floats) -> tuple[float, float]:
    """A moment estimate, and its standard error."""
    means, weights = _means(coefficients @ sample.rows.x), sample.weights
    excess = (np.square(sample.y - means) - sample.y) / means
    estimate = weights @ excess / (weights @ means)
    error = np.linalg.norm(weights * (excess - estimate * means)) / (weights @ means)
    return max(float(estimate), _LEAST_DISPERSION), float(error) * (estimate > 0)


def _maximize(sample: Sample, start: Floats, dispersion: float) -> Mode:
    x, y, weights = sample.rows.x, sample.y, sample.weights

    def objective(point: Floats) -> tuple[Any, Floats, Floats]:
        means = _means(point @ x)
        damped = weights / (1 + dispersion * means)
        return (
            weights @ _log_kernel(y, means, dispersion),
            x @ (damped * (y - means)),
            gram(x, damped * means),
        )

    return maximize(objective, start, np.add(*_penalties(sample)))

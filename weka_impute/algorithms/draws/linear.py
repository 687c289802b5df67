"""Linear regression, with normal errors or with the residuals of like donors."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol, Self

import numpy as np
from scipy.special import ndtri

from weka_impute.algorithms.draws.regression import (
    Fit,
    Rows,
    Sample,
    Visit,
    combine,
    gram,
    normal_noise,
    plus_diagonal,
)
from weka_impute.algorithms.draws.sampling import Matcher, Uniforms, bootstrap
from weka_impute.algorithms.draws.selection import forward_selection, residuals_of
from weka_impute.algorithms.draws.terms import bend
from weka_impute.table import Floats, Ints

_JARQUE_BERA = 14  # which normal residuals exceed in one table of a few hundred
_PMM_DONORS = 5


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
    penalties = sample.ridge + 0.1 * unexplained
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


@dataclass(frozen=True, eq=False)
class LocalResiduals:
    """Adds to a row's mean the residual of a donor like it (Schenker and Taylor 1996).

    Donors are alike in the spread that a second regression expects of them, or else in their means. A
    Bayesian bootstrap carries the uncertainty, since the normal theory does not hold.
    """

    regression: NormalRegression
    spread: Ints  # which of `_spread_predictors` tell the size of a residual
    reach: tuple[float, float]  # beyond which a donor's own value stands in
    own_values: bool = False  # always: that is predictive mean matching (Little 1988)
    is_mild: bool = False  # whether the residuals are not far from normal
    saving: float = 0.0  # of deviance, by letting the spread vary

    @classmethod
    def if_needed(
        cls, regression: NormalRegression, sample: Sample, means: Floats, reach: tuple[float, float]
    ) -> Self | None:
        """None if the residuals around these means pass as normal, with one variance."""
        residuals = sample.y - means
        scores = (residuals - residuals.mean()) / (residuals.std() + 1e-12)
        squares, n_rows = scores * scores, len(scores)
        statistic = (
            n_rows / 6 * ((squares @ scores / n_rows) ** 2 + (squares @ squares / n_rows - 3) ** 2 / 4)
        )
        predictors = _spread_predictors(sample.rows.x, means)
        sizes = np.sqrt(np.abs(scores))  # the root tames outliers
        chosen = 1 + forward_selection(predictors[:1], predictors[1:], sizes, min(4, n_rows // 30), 4)
        if not len(chosen) and statistic < _JARQUE_BERA:
            return None
        misses = residuals_of(predictors[np.append(0, chosen)], sizes[None])[0]
        variances = np.maximum(sizes - misses, 0.3 * sizes.mean()) ** 4
        saving = (
            -np.log(variances).sum() - n_rows * np.log(np.mean(squares / variances) + 1e-12) - 2 * len(chosen)
        )
        is_mild = statistic < max(30, 0.1 * n_rows) and saving < max(12, 0.03 * n_rows)
        return cls(regression, chosen, reach, False, is_mild, max(saving, 0))

    def __call__(self, sample: Sample, visit: Visit) -> Fit:
        weights, x, n_rows = bootstrap(sample.weights, visit.rng), sample.rows.x, len(sample.y)
        inflation = 1.0
        if isinstance(self.regression, Linear):
            penalties = penalties_of(sample, self.regression.unexplained)
            estimate, precision, residuals = least_squares(sample._replace(weights=weights), penalties)
            if sample.ridge.any():  # the bootstrap knows nothing of the prior's variance
                noise = np.sqrt(sample.ridge) * visit.rng.standard_normal(len(x))
                estimate += residuals.std() * np.linalg.solve(precision, noise)
            # The fit has used up its degrees of freedom twice: on the rows, and on their weights.
            inflation = np.sqrt(min(2 * weights.sum() / freedom_of(sample) - 1, 2))
            mean = lambda rows: combine(rows.x, estimate)  # noqa: E731
        else:
            mean = self.regression(sample, visit).mean
            residuals = sample.y - mean(sample.rows)
        means = sample.y - residuals
        if len(self.spread):
            lines = np.append(0, self.spread)
            predictors = Rows(_spread_predictors(x, means, lines))
            sizes = Sample(
                predictors,
                np.sqrt(np.abs(residuals) / (residuals.std() + 1e-12)),
                weights,
                np.zeros(len(lines)),
            )
            slopes, _, misses = least_squares(sizes, 1e-6)
            keys, n_nearest = sizes.y - misses, max(10, n_rows // 25)
        else:
            keys, n_nearest = means, _PMM_DONORS if self.own_values else max(20, n_rows // 5)
        unevenness = 1 + 4 * sample.weights.std() / sample.weights.mean()  # such weights need more donors
        match = Matcher(keys, weights, round(n_nearest * unevenness))

        def draw(rows: Rows, uniforms: Uniforms, shift: float = 0.0) -> Floats:
            own = mean(rows)
            aims = combine(_spread_predictors(rows.x, own, lines), slopes) if len(self.spread) else own
            donors = match(aims, uniforms())
            errors = residuals[donors] * inflation
            if len(self.spread):
                errors *= np.square(np.maximum(aims, 0.1) / np.maximum(keys[donors], 0.1)).clip(0.5, 2)
            drawn = own + errors
            inside = (drawn >= self.reach[0]) & (drawn <= self.reach[1]) & (not self.own_values)
            return np.where(inside, drawn, sample.y[donors])

        return _Drawing(draw)


class _Drawing(NamedTuple):
    draw: Callable[..., Floats]


def _spread_predictors(x: Floats, means: Floats, lines: Ints | None = None) -> Floats:
    """The regression's own predictors, its means, and a bend of these; or some of them, in order."""
    extra = np.array([means, bend(means)])
    if lines is None:
        return np.concatenate([x, extra])
    return np.concatenate([x[lines[lines < len(x)]], extra[lines[lines >= len(x)] - len(x)]])

"""Regression whose errors are the residuals of like donors (Schenker and Taylor 1996).

A Bayesian bootstrap carries the uncertainty, since the normal theory does not hold.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from weka_impute.algorithms.draws.linear import (
    Linear,
    NormalRegression,
    freedom_of,
    least_squares,
    penalties_of,
)
from weka_impute.algorithms.draws.regression import Fit, Rows, Sample, Visit, combine
from weka_impute.algorithms.draws.sampling import LeafMates, Matcher, Uniforms, bootstrap
from weka_impute.algorithms.draws.selection import bar_for, forward_selection, residuals_of
from weka_impute.algorithms.draws.terms import bend
from weka_impute.algorithms.support import tally
from weka_impute.table import Floats, Ints

_JARQUE_BERA = 9  # which normal residuals exceed in one table of 50
_PMM_DONORS = 5
_SHAPE_EVIDENCE = 1
# Keeping the nearest of several candidates evens out their bootstrap weights. With this power of the weights,
# the variance between draws is again that of their error, on tables whose hidden values are known.
_SHARPNESS = 2.5


class _Drawing(NamedTuple):
    draw: Callable[..., Floats]


class _Bootstrapped(NamedTuple):
    mean: Callable[[Rows], Floats]
    residuals: Floats
    inflation: float  # of the residuals, for the degrees of freedom that the fit has used
    weights: Floats


@dataclass(frozen=True, eq=False)
class Residuals:
    regression: NormalRegression
    reach: tuple[float, float]  # beyond which a donor's own value stands in

    def _bootstrap(self, sample: Sample, visit: Visit) -> _Bootstrapped:
        weights = bootstrap(sample.weights, visit.rng)
        if not isinstance(self.regression, Linear):
            mean = self.regression(sample, visit).mean
            return _Bootstrapped(mean, sample.y - mean(sample.rows), 1.0, weights)
        penalties = penalties_of(sample, self.regression.unexplained)
        estimate, precision, residuals = least_squares(sample._replace(weights=weights), penalties)
        if sample.ridge.any():  # the bootstrap knows nothing of the prior's variance
            noise = np.sqrt(sample.ridge) * visit.rng.standard_normal(len(estimate))
            estimate += residuals.std() * np.linalg.solve(precision, noise)
        # The fit has used up its degrees of freedom twice: on the rows, and on their weights.
        inflation = min(2 * weights.sum() / freedom_of(sample) - 1, 2) ** 0.5
        return _Bootstrapped(lambda rows: combine(rows.x, estimate), residuals, inflation, weights)

    def _within_reach(self, drawn: Floats, lent: Floats) -> Floats:
        return np.where((drawn >= self.reach[0]) & (drawn <= self.reach[1]), drawn, lent)


class MatchedValues(Residuals):
    """The own value of one of the donors whose means are nearest: predictive mean matching (Little 1988)."""

    def __call__(self, sample: Sample, visit: Visit) -> Fit:
        mean, residuals, _, weights = self._bootstrap(sample, visit)
        match = Matcher(sample.y - residuals, weights, _enough(_PMM_DONORS, sample))
        return _Drawing(lambda rows, uniforms, shift=0.0: sample.y[match(mean(rows), uniforms())])


class LeafResiduals(Residuals):
    """Each of a few trees offers a donor from the row's leaf, and the one whose mean is nearest lends.

    Such a donor is like the row in the columns that matter, and its value is hardly moved. So the draws keep
    the column's clumps, ties and local spread, while the regression keeps them from the forest's shrinkage.
    """

    def __call__(self, sample: Sample, visit: Visit) -> Fit:
        assert sample.rows.leaves is not None
        mean, residuals, inflation, weights = self._bootstrap(sample, visit)
        errors = residuals * inflation
        means = sample.y - errors
        mates = LeafMates(sample.rows.leaves, sample.weights * (weights / sample.weights) ** _SHARPNESS)

        def draw(rows: Rows, uniforms: Uniforms, shift: float = 0.0) -> Floats:
            assert rows.leaves is not None
            own, offered = mean(rows), mates(rows.leaves, np.array([uniforms() for _ in rows.leaves]))
            donors = offered[np.abs(means[offered] - own).argmin(axis=0), np.arange(len(own))]
            return self._within_reach(own + errors[donors], sample.y[donors])

        return _Drawing(draw)


@dataclass(frozen=True, eq=False)
class LocalResiduals(Residuals):
    """Donors are alike in the spread that a second regression expects of them, or else in their means.

    Many donors stand for each row, so this holds where gaps outnumber the donors, or lie beyond them.
    """

    spread: Ints  # which of `_spread_predictors` tell the size of a residual
    is_mild: bool  # whether the residuals are not far from normal
    saving: float  # of deviance, by letting the spread vary or the shape be free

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
        chosen = 1 + forward_selection(
            predictors[:1], predictors[1:], sizes, min(4, n_rows // 30), bar_for(len(predictors), n_rows, 2)
        )
        if not len(chosen) and statistic < _JARQUE_BERA:
            return None
        misses = residuals_of(predictors[np.append(0, chosen)], sizes[None])[0]
        variances = np.maximum(sizes - misses, 0.3 * sizes.mean()) ** 4
        saving = (
            -np.log(variances).sum() - n_rows * np.log(np.mean(squares / variances) + 1e-12) - 2 * len(chosen)
        )
        is_mild = statistic < max(30, 0.1 * n_rows) and saving < max(12, 0.03 * n_rows)
        return cls(
            regression, reach, chosen, is_mild, max(saving, 2 * float(gain_of_shape(scores, sample.y)))
        )

    def __call__(self, sample: Sample, visit: Visit) -> Fit:
        mean, residuals, inflation, weights = self._bootstrap(sample, visit)
        keys, lines, n_nearest = sample.y - residuals, np.append(0, self.spread), max(20, len(weights) // 5)
        if len(self.spread):
            predictors = Rows(_spread_predictors(sample.rows.x, keys, lines))
            sizes = np.sqrt(np.abs(residuals) / (residuals.std() + 1e-12))
            slopes, _, misses = least_squares(Sample(predictors, sizes, weights, np.zeros(len(lines))), 1e-6)
            keys, n_nearest = sizes - misses, max(10, len(weights) // 25)
        match = Matcher(keys, weights, _enough(n_nearest, sample))

        def draw(rows: Rows, uniforms: Uniforms, shift: float = 0.0) -> Floats:
            own = mean(rows)
            aims = combine(_spread_predictors(rows.x, own, lines), slopes) if len(self.spread) else own
            donors = match(aims, uniforms())
            errors = residuals[donors] * inflation
            if len(self.spread):
                errors *= np.square(np.maximum(aims, 0.1) / np.maximum(keys[donors], 0.1)).clip(0.5, 2)
            return self._within_reach(own + errors, sample.y[donors])

        return _Drawing(draw)


def gain_of_shape(scores: Floats, values: Floats) -> Floats:
    """For each line of standardised residuals, the log likelihood that a free shape gains on a normal one.

    That is the difference in entropy, by spacings (Vasicek 1976), less what chance would give. Ties among
    the `values` stripe the residuals, which is no shape, so many of them leave no gain.
    """
    n_rows = scores.shape[-1]
    half = int(n_rows**0.5 / 1.5) + 1
    if tally(values)[1].max() > 2 * half:
        return np.zeros(scores.shape[:-1])
    places = np.arange(n_rows)
    above, below = (places + half).clip(max=n_rows - 1), (places - half).clip(0)

    def entropy(ordered: Floats) -> Floats:
        spacings = ordered[..., above] - ordered[..., below]
        return np.log(np.maximum(spacings, 0.3 * half / n_rows)).sum(axis=-1)

    normal = ndtri((places + 0.5) / n_rows)
    chance = n_rows / (4 * half) + _SHAPE_EVIDENCE
    return (entropy(normal / (normal.std() + 1e-12)) - entropy(np.sort(scores)) - chance).clip(0)


def _enough(n_donors: int, sample: Sample) -> int:
    """Uneven weights need more donors."""
    return round(n_donors * (1 + 4 * sample.weights.std() / sample.weights.mean()))


def _spread_predictors(x: Floats, means: Floats, lines: Ints | None = None) -> Floats:
    """The regression's own predictors, its means, and a bend of these; or some of them, in order."""
    extra = np.array([means, bend(means)])
    if lines is None:
        return np.concatenate([x, extra])
    return np.concatenate([x[lines[lines < len(x)]], extra[lines[lines >= len(x)] - len(x)]])

"""Logistic regression for two categories, for ordered ones, and for more without an order."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from scipy.special import expit, logit

from weka_impute.algorithms.draws.regression import (
    Fit,
    Mode,
    Regression,
    Rows,
    Sample,
    Visit,
    combine,
    gram,
    maximize,
)
from weka_impute.algorithms.draws.sampling import Uniforms
from weka_impute.table import Floats, Ints

_STABILISER = 0.15  # as a normal prior with a deviation of 2.5 (Gelman et al. 2008)
_ROW_INFORMATION = 0.2  # what a row tells about log odds, where it tells 1 about a standardised number


@dataclass(frozen=True, eq=False)
class OrdinalFit:
    """A row's category is the number of cuts below its score plus logistic noise."""

    coefficients: Floats
    cuts: Floats

    def draw(self, rows: Rows, uniforms: Uniforms, shift: float = 0.0) -> Ints:
        return np.searchsorted(self.cuts, combine(rows.x, self.coefficients) + shift + logit(uniforms()))

    def log_density(self, rows: Rows, y: Ints) -> Floats:
        above, below = _cumulative(self.cuts, combine(rows.x, self.coefficients), y)
        return np.log(np.maximum(above - below, 1e-300))


@dataclass(frozen=True, eq=False)
class Ordinal:
    """Proportional odds (McCullagh 1980), which for two categories is plain logistic regression.

    The parameters are the coefficients, and then all cuts but the first, which is 0.
    """

    mode: Mode  # of an earlier fit, from which Newton's method starts

    @classmethod
    def estimate(cls, sample: Sample, offset: Floats | float = 0.0) -> Self:
        shares = np.bincount(sample.y, sample.weights).cumsum()
        cuts = logit(shares[:-1] / shares[-1]).clip(-30, 30)
        start = np.concatenate(
            [-cuts[:1] - np.mean(offset), np.zeros(len(sample.ridge) - 1), cuts[1:] - cuts[0]]
        )
        return cls(_maximize(sample, start, offset, np.add(*_penalties(sample, len(start)))))

    def __call__(self, sample: Sample, visit: Visit, offset: Floats | float = 0.0) -> OrdinalFit:
        stabiliser, prior = _penalties(sample, len(self.mode.estimate))
        mode = _maximize(sample, self.mode.estimate, offset, stabiliser + prior)
        drawn, width = mode.perturbed(stabiliser, prior, visit.rng), len(sample.ridge)
        return OrdinalFit(drawn[:width], np.sort(np.append(0, drawn[width:])))

    @property
    def log_likelihood(self) -> float:
        return self.mode.log_likelihood

    def working_residuals(self, sample: Sample) -> tuple[Floats, Floats]:
        """The derivative of each row's log likelihood by its score, and the information in that row."""
        width, estimate = len(sample.ridge), self.mode.estimate
        above, below = _cumulative(np.append(0, estimate[width:]), estimate[:width] @ sample.rows.x, sample.y)
        return above + below - 1, above * (1 - above) + below * (1 - below)


@dataclass(frozen=True, eq=False)
class Multinomial:
    """A multinomial logit as a series of binary regressions: each category against all commoner ones.

    With the commoner categories' scores as an offset, these are the model's exact conditional likelihoods,
    at a fraction of the cost. With a forest's votes or random effects, each regression stands by itself.
    """

    order: Ints  # the categories, commonest first
    steps: tuple[Ints, ...]  # the sample's rows in each regression
    regressions: tuple[Regression, ...]
    linked: bool

    @classmethod
    def estimate(cls, sample: Sample) -> Self:
        order = np.argsort(-np.bincount(sample.y), kind="stable")
        ranks = np.argsort(order)[sample.y]
        steps = tuple(np.flatnonzero(ranks <= rank) for rank in range(1, len(order)))
        linked, regressions, total = sample.rows.votes is None, [], np.zeros(len(sample.y))
        for rank, rows in enumerate(steps, 1):
            regressions.append(Ordinal.estimate(cls.dichotomy(sample, order, rank, rows), -total[rows]))
            if linked:
                total = np.logaddexp(total, regressions[-1].mode.estimate @ sample.rows.x)
        return cls(order, steps, tuple(regressions), linked)

    @staticmethod
    def dichotomy(sample: Sample, order: Ints, rank: int, rows: Ints) -> Sample:
        x, groups, *_ = _with_votes(sample.rows, order, rank)
        part = Rows(x.take(rows, axis=1), None if groups is None else groups[rows])
        ridge = np.append(sample.ridge, np.zeros(len(x) - len(sample.ridge)))
        return Sample(part, (sample.y[rows] == order[rank]) * 1, sample.weights[rows], ridge, sample.n_groups)

    @property
    def log_likelihood(self) -> float:
        return sum(part.log_likelihood for part in self.regressions if isinstance(part, Ordinal))

    def __call__(self, sample: Sample, visit: Visit) -> Fit:
        fits: list[Fit] = []
        total = np.zeros(len(sample.y))
        for rank, (rows, regression) in enumerate(zip(self.steps, self.regressions, strict=True), 1):
            part = self.dichotomy(sample, self.order, rank, rows)
            if self.linked and isinstance(regression, Ordinal):
                fits.append(fit := regression(part, visit, -total[rows]))
                total = np.logaddexp(total, fit.coefficients @ sample.rows.x)
            else:
                fits.append(regression(part, visit))
        return _MultinomialFit(self, fits)


class _MultinomialFit(NamedTuple):
    model: Multinomial
    fits: list[Fit]

    def draw(self, rows: Rows, uniforms: Uniforms, shift: float = 0.0) -> Ints:
        order = self.model.order
        drawn, total = np.full(rows.x.shape[1], order[0]), np.zeros(rows.x.shape[1])
        for rank, fit in enumerate(self.fits, 1):
            if self.model.linked and isinstance(fit, OrdinalFit):
                scores = combine(rows.x, fit.coefficients)
                taken = scores - total + logit(uniforms()) > 0
                total = np.logaddexp(total, scores)
            else:
                taken = fit.draw(_with_votes(rows, order, rank), uniforms) == 1
            drawn = np.where(taken, order[rank], drawn)
        return drawn


def vote_odds(votes: Floats, against: Floats) -> Floats:
    """A forest's shares as a predictor: log odds, kept finite."""
    return np.log((votes + 0.02) / (against + 0.02))


def _with_votes(rows: Rows, order: Ints, rank: int) -> Rows:
    if rows.votes is None:
        return rows
    odds = vote_odds(rows.votes[order[rank]], combine(rows.votes[order[:rank]], np.ones(rank)))
    return Rows(np.vstack([rows.x, odds]), rows.groups)


def _penalties(sample: Sample, size: int) -> tuple[Floats, Floats]:
    """The stabiliser, which is firmer where few events must carry many predictors, and the prior."""
    totals, width = np.bincount(sample.y, sample.weights), len(sample.ridge)
    stabiliser, prior = np.full(size, 1e-4), np.zeros(size)
    stabiliser[1:width] = max(_STABILISER, 0.5 * width / max(totals.sum() - totals.max(), 1))
    prior[:width] = _ROW_INFORMATION * sample.ridge
    if sample.ridge[-1] == 0:
        stabiliser[width - 1] = min(stabiliser[width - 1], 2 * _STABILISER)  # it may be a forest's votes
    return stabiliser, prior


def _cumulative(cuts: Floats, scores: Floats, y: Ints) -> tuple[Floats, Floats]:
    """The chances of each row's category or a lower one, and of a lower one."""
    edges = np.concatenate([[-np.inf], cuts, [np.inf]])
    return expit(edges[y + 1] - scores), expit(edges[y] - scores)


def _maximize(sample: Sample, start: Floats, offset: Floats | float, penalties: Floats) -> Mode:
    x, y, weights, width = sample.rows.x, sample.y, sample.weights, len(sample.ridge)
    n_cuts = len(start) - width

    def binary(point: Floats) -> tuple[Any, Floats, Floats]:
        chances = expit(point @ x + offset)
        misses = y - chances
        value = weights @ np.log(1 + 1e-15 - np.abs(misses))
        return value, x @ (weights * misses), gram(x, weights * chances * (1 - chances))

    def ordinal(point: Floats) -> tuple[Any, Floats, Floats]:
        cuts = np.append(0, point[width:])
        if (cuts[1:] <= cuts[:-1]).any():
            return -np.inf, point, point
        above, below = _cumulative(cuts, point[:width] @ x, y)
        chances = np.maximum(above - below, 1e-12)
        top, bottom = above * (1 - above), below * (1 - below)
        up, down = top / chances, bottom / chances
        information = np.empty((len(point), len(point)))
        information[:width, :width] = gram(x, weights * (top + bottom))
        information[width:, :width] = -(is_top * top + is_bottom * bottom) @ x.T
        information[:width, width:] = information[width:, :width].T
        own = is_top @ (up * (up - 1 + 2 * above)) + is_bottom @ (down * (down + 1 - 2 * below))
        beside = np.diag(-(is_bottom @ (up * down))[:-1], 1)
        information[width:, width:] = np.diag(own) + beside + beside.T
        gradient = np.concatenate([x @ (weights * (above + below - 1)), is_top @ up - is_bottom @ down])
        return weights @ np.log(chances), gradient, information

    if not n_cuts:
        return maximize(binary, start, penalties)
    members = (y == np.arange(1, n_cuts + 2)[:, None]) * weights
    is_top, is_bottom = members[:-1], members[1:]  # the rows that each free cut bounds
    return maximize(ordinal, start, penalties)

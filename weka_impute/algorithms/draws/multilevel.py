"""Regression with random intercepts and slopes, by Gibbs sampling (Schafer and Yucel 2002).

Categories are cuts of a latent normal response (Albert and Chib 1993). The coefficients are drawn with the
random effects integrated out, so that the two do not hold each other in place.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtr, ndtri

from weka_impute.algorithms.draws.linear import NormalFit, penalties_of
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
from weka_impute.table import Floats, Ints

_FIRST_STEPS, _LATER_STEPS = 50, 10
_MOST_SLOPES = 2
_LOGIT_PER_PROBIT = 1.7


def random_effects(rows: Rows, residuals: Floats, slopes: Ints, time: int | None) -> Ints:
    """The predictors whose coefficients vary between groups: none, or the constant and some of `slopes`.

    The slope on `time` needs no evidence: those who drop out take the evidence with them.
    """
    assert rows.groups is not None
    groups = rows.groups
    sizes = np.bincount(groups)

    def within(values: Floats) -> Floats:
        return values - (np.bincount(groups, values) / np.maximum(sizes, 1))[groups]

    def evidence(explained: float, total: float, used: int, freedom: int) -> float:
        """An F statistic, in standard errors above 1."""
        if min(used, freedom - used) < 2 or total <= 0:
            return -np.inf
        ratio = explained / used / max((total - explained) / (freedom - used), 1e-12 * total)
        return float((ratio - 1) / np.sqrt(2 / used + 2 / (freedom - used)))

    inner, n_groups = within(residuals), int(np.count_nonzero(sizes))
    total, left = float(residuals.var()) * len(residuals), float(inner @ inner)
    found = {}
    for line in slopes:
        moved = within(rows.x[line])
        spreads = np.bincount(groups, moved * moved)
        varied = spreads > 1e-9
        pulls = np.bincount(groups, moved * inner)[varied]
        explained = float(pulls @ (pulls / spreads[varied]) - pulls.sum() ** 2 / max(spreads.sum(), 1e-9))
        found[line] = evidence(explained, left, varied.sum() - 1, len(groups) - n_groups - 1)
    chosen = [line for line in sorted(found, key=lambda line: -found[line]) if found[line] > 2.5]
    if not chosen and evidence(total - left, total, n_groups - 1, len(groups) - 1) < 1:
        return np.empty(0, np.intp)
    if time is not None and found.get(time, -np.inf) > -np.inf:
        chosen = list(dict.fromkeys([time, *chosen]))
    return np.array([0, *chosen[:_MOST_SLOPES]])


class _Parameters(NamedTuple):
    coefficients: Floats
    effects: Floats  # a line for each random predictor, with a value for each group
    covariance: Floats  # of the effects
    variance: float
    cuts: Floats  # none for a number


class _ProbitFit(NamedTuple):
    mean: Callable[[Rows], Floats]
    cuts: Floats

    def draw(self, rows: Rows, uniforms: Uniforms, shift: float = 0.0) -> Ints:
        return np.searchsorted(self.cuts, self.mean(rows) + shift / _LOGIT_PER_PROBIT + ndtri(uniforms()))

    def log_density(self, rows: Rows, y: Ints) -> Floats:
        return _log_chances(self.cuts, self.mean(rows), y)


@dataclass(frozen=True, eq=False)
class Multilevel:
    """For numbers. Each chain starts from the same parameters, and then goes on from its last visit."""

    random: Ints
    start: _Parameters

    @classmethod
    def estimate(cls, sample: Sample, random: Ints, rng: np.random.Generator) -> Self:
        coefficients, cuts = np.zeros(len(sample.ridge)), np.empty(0)
        if issubclass(cls, MultilevelProbit):
            cuts = ndtri(np.bincount(sample.y).cumsum()[:-1] / len(sample.y))
            coefficients[0], cuts = -cuts[0], cuts - cuts[0]
        spread = np.diag([0.3, *[0.05] * (len(random) - 1)])
        rough = cls(
            random, _Parameters(coefficients, np.zeros((len(random), sample.n_groups)), spread, 1, cuts)
        )
        return replace(rough, start=rough._advance(sample, Visit(rng, {})))

    def __call__(self, sample: Sample, visit: Visit) -> NormalFit:
        drawn = self._advance(sample, visit)
        return NormalFit(lambda rows: self._mean(drawn, rows), np.sqrt(drawn.variance))

    def _mean(self, drawn: _Parameters, rows: Rows) -> Floats:
        own = rows.x[self.random] * drawn.effects[:, rows.groups]
        return combine(rows.x, drawn.coefficients) + combine(own, np.ones(len(own)))

    def _advance(self, sample: Sample, visit: Visit) -> _Parameters:
        (x, groups, *_), weights, rng = sample.rows, sample.weights, visit.rng
        assert groups is not None
        z = x[self.random]

        def by_group(lines: Floats) -> Floats:
            return np.array(
                [[np.bincount(groups, a * b, sample.n_groups) for b in lines] for a in z * weights]
            )

        xx, zx = gram(x, weights), by_group(x)
        zz, seen = zx[:, self.random], np.flatnonzero(zx[0, 0])
        drawn, y = visit.memory.get(self, self.start), sample.y
        latent = len(drawn.cuts) > 0
        means = self._mean(drawn, sample.rows)
        for step in range(_LATER_STEPS if self in visit.memory else _FIRST_STEPS):
            cuts, variance = drawn.cuts, drawn.variance
            if latent:
                cuts = _draw_cuts(cuts, means, sample, rng)
                y = _draw_latent(cuts, means, sample.y, rng)
            if latent or not step:
                xy, zy = x @ (weights * y), by_group(y[None])
                zxy = np.concatenate([zx, zy], axis=1)
            roots = _cholesky(zz + variance * np.linalg.inv(drawn.covariance)[:, :, None])
            whitened = _solve_lower(roots, zxy)
            taken = (whitened @ whitened.transpose(0, 2, 1)).sum(axis=0)
            precision = plus_diagonal(
                xx - taken[:-1, :-1], penalties_of(sample, variance) + 1e-10 * xx.diagonal()
            )
            noise = np.sqrt(variance) * normal_noise(precision, rng)
            coefficients = np.linalg.solve(precision, xy - taken[-1, :-1] + noise)
            pulls = np.append(-coefficients, 1) @ whitened
            pulls += np.sqrt(variance) * rng.standard_normal(pulls.shape)
            effects = _solve_lower(roots.transpose(1, 0, 2)[::-1, ::-1], pulls[::-1])[::-1]
            means = coefficients @ x + (z * effects[:, groups]).sum(axis=0)
            if not latent:
                variance = max(weights @ np.square(y - means) / rng.chisquare(weights.sum()), 1e-10)
            # An inverse Wishart draw, under a prior that is nearly flat in the deviations.
            scatter = plus_diagonal(effects[:, seen] @ effects[:, seen].T, 0.05 * variance)
            normals = rng.standard_normal((len(z), max(len(seen) - 1, len(z) + 2)))
            root = np.linalg.cholesky(scatter)
            covariance = root @ np.linalg.solve(normals @ normals.T, root.T)
            drawn = _Parameters(coefficients, effects, covariance, variance, cuts)
        visit.memory[self] = drawn
        return drawn


class MultilevelProbit(Multilevel):
    """For two categories, or ordered ones."""

    def __call__(self, sample: Sample, visit: Visit) -> _ProbitFit:  # type: ignore[override]
        drawn = self._advance(sample, visit)
        return _ProbitFit(lambda rows: self._mean(drawn, rows), drawn.cuts)


def _interval(cuts: Floats, means: Floats, y: Ints) -> tuple[Floats, Floats]:
    edges = np.concatenate([[-np.inf], cuts, [np.inf]])
    return edges[y] - means, edges[y + 1] - means


def _log_chances(cuts: Floats, means: Floats, y: Ints) -> Floats:
    low, high = _interval(cuts, means, y)
    return np.log(np.maximum(ndtr(high) - ndtr(low), 1e-300))


def _draw_latent(cuts: Floats, means: Floats, y: Ints, rng: np.random.Generator) -> Floats:
    low, high = _interval(cuts, means, y)
    below = ndtr(low)
    shares = below + rng.random(len(y)) * (ndtr(high) - below)
    return means + ndtri(shares.clip(1e-15, 1 - 1e-15)).clip(low, high)


def _draw_cuts(cuts: Floats, means: Floats, sample: Sample, rng: np.random.Generator) -> Floats:
    """A Metropolis step for each free cut, with the latent responses integrated out (Cowles 1996)."""
    for at in range(1, len(cuts)):
        rows = np.flatnonzero((sample.y == at) | (sample.y == at + 1))
        moved = cuts.copy()
        moved[at] += 2 * rng.standard_normal() / np.sqrt(len(rows))
        after, before = (_log_chances(tried, means[rows], sample.y[rows]) for tried in (moved, cuts))
        if (np.diff(moved) > 0).all() and sample.weights[rows] @ (
            after - before
        ) > -rng.standard_exponential():
            cuts = moved
    return cuts


def _cholesky(matrices: Floats) -> Floats:
    """Of many tiny matrices, which run along the last axis. LAPACK takes ten times as long for them."""
    roots = np.zeros_like(matrices)
    for k in range(len(matrices)):
        column = matrices[k:, k] - (roots[k:, :k] * roots[k, :k]).sum(axis=1)
        roots[k:, k] = column / np.sqrt(np.maximum(column[0], 1e-12))
        roots[k, k] = np.maximum(roots[k, k], 1e-6)
    return roots


def _solve_lower(roots: Floats, right: Floats) -> Floats:
    solved = right.copy()
    for k in range(len(roots)):
        for earlier in range(k):
            solved[k] -= roots[k, earlier] * solved[earlier]
        solved[k] /= roots[k, k]
    return solved

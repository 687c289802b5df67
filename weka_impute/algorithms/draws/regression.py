"""What the regressions share: their input, their interface, and a little linear algebra."""

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol

import numpy as np

from weka_impute.algorithms.draws.sampling import Uniforms
from weka_impute.table import Floats, Ints

_MOST_STEPS = 40


class Rows(NamedTuple):
    x: Floats  # a line for each predictor, the constant first
    groups: Ints | None = None
    votes: Floats | None = None  # of a forest, for a multinomial regression: a line for each category
    leaves: Ints | None = None  # of a forest, for a number: a line for each of a few trees


class Sample(NamedTuple):
    """The rows that a regression learns from."""

    rows: Rows
    y: Any  # standardised numbers, or categories numbered from 0
    weights: Floats  # their sum is the effective number of rows
    ridge: Floats  # for each predictor, the weight of its prior in rows; 0 leaves it unshrunk
    n_groups: int = 0


class Visit(NamedTuple):
    rng: np.random.Generator
    memory: dict[Any, Any]  # where a Gibbs sampler keeps its place, from one visit of a chain to the next
    is_rough: bool = False  # a later visit will replace its draws, so a few trees will do


class Fit(Protocol):
    """A regression with one draw of its parameters."""

    def draw(self, rows: Rows, uniforms: Uniforms, shift: float = 0.0) -> Any:
        """Responses for these rows. `shift` is added to the log odds of a higher category."""


class Likelihood(Fit, Protocol):
    def log_density(self, rows: Rows, y: Any) -> Floats:
        """Up to a constant for each `y`."""


Regression = Callable[[Sample, Visit], Fit]


def combine(x: Floats, coefficients: Floats) -> Floats:
    """`coefficients @ x`, with each row's sum in one fixed order. BLAS picks its order by the row count."""
    products = np.multiply(x, coefficients[:, None], order="C")
    return products.sum(axis=0) if x.shape[1] > 1 else products.cumsum(axis=0)[-1]


def gram(x: Floats, weights: Floats) -> Floats:
    scaled = x * np.sqrt(weights)
    return scaled @ scaled.T


def plus_diagonal(matrix: Floats, diagonal: Floats | float) -> Floats:
    """With a trace more, which keeps the sum positive definite in floating point."""
    total = matrix.copy()
    total.flat[:: len(total) + 1] = matrix.diagonal() * (1 + 1e-11) + diagonal + 1e-12
    return total


def normal_noise(precision: Floats, rng: np.random.Generator) -> Floats:
    """A draw whose covariance is `precision`. Solving by that matrix turns it into its inverse."""
    return np.linalg.cholesky(precision) @ rng.standard_normal(len(precision))


class Mode(NamedTuple):
    """A penalised maximum of a likelihood."""

    estimate: Floats
    information: Floats  # of the data alone
    log_likelihood: float

    def perturbed(self, stabiliser: Floats, prior: Floats, rng: np.random.Generator) -> Floats:
        """A draw from the normal approximation to the posterior.

        The stabiliser is no belief, and adds no variance: labels that the data separate stay separated.
        """
        precision = plus_diagonal(self.information, prior)
        noise = normal_noise(precision, rng)
        return self.estimate + np.linalg.solve(plus_diagonal(precision, stabiliser), noise)


def maximize(
    objective: Callable[[Floats], tuple[Any, Floats, Floats]], start: Floats, penalties: Floats
) -> Mode:
    """Newton's method with halved steps. `objective` gives a log likelihood, its gradient and information."""
    point, best = start, -np.inf
    step: Any = np.zeros(len(start))
    mode = Mode(start, np.eye(len(start)), -np.inf)
    for _ in range(_MOST_STEPS):
        value, gradient, information = objective(point)
        penalised = float(value - penalties @ (point * point) / 2)
        if not penalised >= best:
            step /= 2
            point = point - step
            continue
        gradient = gradient - penalties * point
        best, step = penalised, np.linalg.solve(plus_diagonal(information, penalties), gradient)
        # Within a third of a standard error in each direction, one more step is as good as exact.
        if (gain := step @ gradient) < 0.1 * len(start):
            return Mode(point + step, information, value + gain / 2)
        mode, point = Mode(point, information, value), point + step
    return mode

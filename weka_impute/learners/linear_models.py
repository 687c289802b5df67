"""Linear and logistic regression on matrices. Coefficients have the intercept as their last row."""

import numpy as np

from weka_impute.learners.blas import one_blas_thread
from weka_impute.table import Floats, Ints

_MOST_STEPS = 100
_SMALLEST_SHARE = 1e-9
_SMALLEST_RIDGE = 1e-10


def fit_linear(predictors: Floats, target: Floats, weights: Floats, ridge: float) -> Floats:
    """Weighted least squares, as one column of coefficients. Collinear predictors share their effect."""
    shares = weights / weights.sum()
    centre, level = shares @ predictors, shares @ target
    centred = predictors - centre
    weighted = centred.T * weights
    penalty = max(ridge, 1e-10 * weights.sum()) * np.eye(len(centre))
    slopes = np.linalg.solve(weighted @ centred + penalty, weighted @ (target - level))
    return np.append(slopes, level - centre @ slopes)[:, None]


def fit_logistic(predictors: Floats, labels: Ints, count: int, weights: Floats, ridge: float) -> Floats:
    """Multinomial logistic regression, with a column of coefficients for each of `count` labels.

    It minimises the weighted log loss plus `ridge` times half the squared slopes. With two labels it is
    plain logistic regression at half that ridge.
    """
    from scipy.optimize import minimize

    total = weights.sum()
    centre = weights @ predictors / total
    design = np.vstack([(predictors - centre).T, np.ones(len(labels))])
    prior = np.maximum(np.bincount(labels, weights, count) / total, _SMALLEST_SHARE)
    penalty = np.append(np.full(len(centre), ridge), 0.0)
    # The search runs in units in which the loss curves about equally in every direction.
    unit = (np.outer(prior * (1 - prior), design**2 @ weights) + penalty + 1e-6) ** -0.5
    start = np.zeros(unit.shape)
    start[:, -1] = np.log(prior)
    own = labels * len(labels) + np.arange(len(labels))

    def loss(step: Floats) -> tuple[float, Floats]:
        coefficients = start + step.reshape(unit.shape) * unit
        scores = coefficients @ design
        scores -= scores.max(axis=0)
        value = -weights @ scores.take(own)
        sums = np.exp(scores, out=scores).sum(axis=0)
        scores *= weights / sums
        scores.ravel()[own] -= weights
        value += weights @ np.log(sums) + (penalty * coefficients**2).sum() / 2
        return value, ((scores @ design.T + penalty * coefficients) * unit).ravel()

    # In these units a gradient is about a number of standard errors.
    options = {"maxiter": _MOST_STEPS, "gtol": 0.02, "ftol": 0}
    with one_blas_thread():  # again, now that SciPy's own is loaded
        step = minimize(loss, np.zeros(unit.size), jac=True, method="L-BFGS-B", options=options).x
    coefficients = (start + step.reshape(unit.shape) * unit).T
    coefficients[-1] -= centre @ coefficients[:-1]
    return coefficients


def combine(basis: Floats, rows: Floats, ridge: Floats | float) -> Floats:
    """Regress each row's observed cells on the basis vectors, and give the fitted row, gaps included.

    `basis` is vectors by columns, shared or one for each row; so is `ridge`, the penalty on the coefficients.
    Every product and solve is one small matrix per row, so a row's result does not depend on its batch.
    """
    gaps = np.isnan(rows)
    seen = basis * ~gaps[:, None, :]
    targets = np.where(gaps, 0, rows)[:, :, None]
    flipped = seen.swapaxes(1, 2)
    # The two forms are equal; the smaller system is the cheaper.
    if basis.shape[-2] <= basis.shape[-1]:
        coefficients = np.linalg.solve(_with_ridge(seen @ flipped, ridge), seen @ targets)
    else:
        coefficients = seen @ np.linalg.solve(_with_ridge(flipped @ seen, ridge), targets)
    return (coefficients.swapaxes(1, 2) @ basis)[:, 0]


def _with_ridge(grams: Floats, ridge: Floats | float) -> Floats:
    diagonals = np.einsum("...ii->...i", grams)
    least = _SMALLEST_RIDGE * (diagonals.max(axis=1) + _SMALLEST_RIDGE)
    diagonals += np.maximum(ridge, least)[:, None]
    return grams


def block_size(vectors: int, columns: int) -> int:
    """How many rows to combine at a time, for the scratch arrays to stay in the cache."""
    return max(1, min(1024, 150_000 // (vectors * columns)))

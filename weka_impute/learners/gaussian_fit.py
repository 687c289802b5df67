"""Fits a multivariate normal to a table with gaps, by expectation-maximisation."""

from typing import NamedTuple

import numpy as np

from weka_impute.common import progress
from weka_impute.common.parallel import thread_map
from weka_impute.learners.coordinates import Coordinates
from weka_impute.learners.gaussian import Gaussian
from weka_impute.learners.patterns import group_patterns
from weka_impute.learners.rowwise import row_blocks
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.table import Floats, Mask, Table

# With this many rows for each coordinate, more of them lower the error by well under one per cent.
_ROWS_PER_COORDINATE = 300
_ROWS_ALWAYS_USED = 6000
_MOST_CELLS = 10_000_000
# Multiplications after which no further round starts, once a few are done. Only very wide tables get there.
_MOST_WORK = 2e10
_FEWEST_ROUNDS = 3
_SMALLEST_RIDGE = 1e-9
_PARTS = 8


class GaussianFit(NamedTuple):
    gaussian: Gaussian
    changes: tuple[float, ...]  # per round, the root mean square change of the fills, in standard deviations
    influence: Floats  # each row's weight in the estimate, for `Gaussian.leave_one_out`


def fit_gaussian(
    table: Table,
    *,
    ridge: float | None = None,
    max_iter: int = 30,
    tol: float = 0.005,
    seed: int = 0,
    jobs: int = 1,
) -> GaussianFit:
    """Run EM until the fills change by less than `tol`. Every column needs two distinct observed values.

    `ridge` is the prior's strength, in rows of uncorrelated noise; None takes it from the data. A long table
    is sampled.
    """
    coordinates = Coordinates.of(table)
    enough = max(_ROWS_ALWAYS_USED, _ROWS_PER_COORDINATE * coordinates.width)
    chosen = sample_rows(table, min(enough, _MOST_CELLS // coordinates.width), seed)
    order, fresh = group_patterns(np.isnan(table.cells[chosen]))
    chosen = chosen[order]
    rows, weights = coordinates.encode(table.cells[chosen]), relative_weights(table)[chosen]
    gaps = np.isnan(rows)
    sizes = np.minimum(gaps[fresh].sum(axis=1), (~gaps[fresh]).sum(axis=1))
    affordable = max(_FEWEST_ROUNDS, int(_MOST_WORK / (1 + (sizes**3.0).sum() / 2)))
    mean, scatter = _first_guess(rows, gaps, weights)
    gaussian = _estimate(coordinates, mean, scatter, ridge, weights.sum())
    shares, rounds = weights / weights.sum(), min(max_iter, affordable) if gaps.any() else 0
    filled, changes = np.where(gaps, mean, rows), []
    for done in range(rounds):
        progress.report("Fitting the Gaussian model", done, rounds)
        centred, unexplained = _expect(gaussian, rows, shares, fresh, jobs)
        previous, filled = filled, centred + gaussian.mean
        mean = shares @ filled
        weighted = (filled - mean) * np.sqrt(shares)[:, None]
        gaussian = _estimate(coordinates, mean, weighted.T @ weighted + unexplained, ridge, weights.sum())
        changes.append(float(np.linalg.norm(filled - previous) / np.sqrt(np.count_nonzero(gaps))))
        if changes[-1] < tol and done:
            break
    influence = np.zeros(len(table))
    # A covariance rests on the rows that have both of its columns, so each of them counts for more.
    influence[chosen] = shares / (~table.gaps[chosen]).mean() ** 1.5
    return GaussianFit(gaussian, tuple(changes), influence)


def _first_guess(rows: Floats, gaps: Mask, weights: Floats) -> tuple[Floats, Floats]:
    """The mean, and a covariance that cannot be indefinite: that of the rows filled with the mean."""
    observed = np.maximum(weights @ ~gaps, 1e-12)
    mean = weights @ np.where(gaps, 0, rows) / observed
    centred = np.where(gaps, 0, rows - mean) * np.sqrt(weights[:, None] / observed)
    return mean, centred.T @ centred


def _choose_ridges(coordinates: Coordinates, scatter: Floats, count: float) -> Floats:
    """A ridge for each coordinate: stronger in a wide table, weaker for a column that others explain."""
    variances = np.diag(scatter) + _SMALLEST_RIDGE
    # As many rows of noise as there are coordinates, but never so many that they drown the real ones.
    strength = variances.mean() / (1 / coordinates.width + 1.5 / count)
    probe = scatter + np.eye(coordinates.width) * 0.05 * strength / count
    unexplained = np.add.reduceat(1 / np.diag(np.linalg.inv(probe)), coordinates.starts[:-1])
    shares = unexplained / np.add.reduceat(variances, coordinates.starts[:-1])
    # With few rows for the width, any column looks explained.
    shares = np.minimum(shares + 2 * (coordinates.width / count) ** 2, 1)
    return strength * shares[coordinates.owners]


def _estimate(
    coordinates: Coordinates, mean: Floats, scatter: Floats, ridge: float | None, count: float
) -> Gaussian:
    ridges = _choose_ridges(coordinates, scatter, count) if ridge is None else ridge
    covariance = scatter + np.maximum(ridges / count, _SMALLEST_RIDGE) * coordinates.noise
    # Through the Cholesky factor, the inverse of a nearly singular matrix stays positive definite.
    root = np.linalg.inv(np.linalg.cholesky(covariance))
    return Gaussian(coordinates, mean, covariance, root.T @ root)


def _expect(
    gaussian: Gaussian, rows: Floats, weights: Floats, fresh: Mask, jobs: int
) -> tuple[Floats, Floats]:
    """The centred rows with their gaps filled, and the weighted sum of the gaps' conditional covariances."""
    from weka_impute.learners.gaussian_kernels import condition

    completed, matrices = rows - gaussian.mean, gaussian.matrices

    def condition_part(part: slice) -> tuple[Floats, float]:
        starts = fresh[part].copy()
        starts[0] = True
        shares, inverses = np.zeros(len(starts)), np.zeros(matrices.shape)
        shares[starts] = np.add.reduceat(weights[part], np.flatnonzero(starts))
        return inverses, condition(
            matrices, completed[part], np.arange(len(starts)), shares, starts, inverses
        )

    # A part must be long enough to be worth a thread.
    length = max(len(rows) // _PARTS + 1, 1_000_000 // gaussian.coordinates.width**2)
    parts = thread_map(condition_part, row_blocks(len(rows), length), jobs)
    upper = np.sum([inverses for inverses, _ in parts], axis=0)
    at_gaps, at_observed = (matrix + np.triu(matrix, 1).T for matrix in upper)
    # A row solved on its observed block has the conditional covariance S - S inverse(block) S.
    covariance = gaussian.covariance
    unexplained = (
        at_gaps + sum(share for _, share in parts) * covariance - covariance @ at_observed @ covariance
    )
    return completed, (unexplained + unexplained.T) / 2

"""A multivariate normal over a mixed table: what it predicts for any pattern of gaps, and its fit by EM."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weka_impute.common import progress
from weka_impute.common.parallel import thread_map
from weka_impute.learners.encoding import Encoding, observed_mean
from weka_impute.learners.patterns import group_patterns
from weka_impute.learners.rowwise import map_rows, row_blocks
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.stored import Stored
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


@dataclass(frozen=True, eq=False)
class Gaussian(Stored):
    """`fit_gaussian` makes one. Each row's result is the same, to the last bit, in any batch."""

    encoding: Encoding
    mean: Floats
    covariance: Floats
    precision: Floats  # kept, since another machine's inverse could differ in the last bits

    def __post_init__(self) -> None:
        width = self.encoding.width
        if self.mean.shape != (width,) or {self.covariance.shape, self.precision.shape} != {(width, width)}:
            raise ValueError("its covariance does not fit its columns")

    @cached_property
    def matrices(self) -> Floats:
        return np.array([self.precision, self.covariance], dtype=np.float64)

    def complete(self, cells: Floats) -> Floats:
        """The rows as coordinates, with conditional means in the gaps."""
        from weka_impute.learners.gaussian_kernels import condition

        rows = self.encoding.encode(cells) - self.mean
        order, fresh = group_patterns(np.isnan(cells))
        condition(self.matrices, rows, order, np.zeros(len(rows)), fresh, np.empty((2, 0, 0)))
        return rows + self.mean

    def fill(self, cells: Floats, jobs: int = 1) -> Floats:
        """Cells whose gaps hold the conditional mean, or the label with the highest one."""
        return map_rows(lambda rows: self.encoding.decode(self.complete(cells[rows])), len(cells), jobs)


class GaussianFit(NamedTuple):
    gaussian: Gaussian
    changes: tuple[float, ...]  # per round, the root mean square change of the fills, in standard deviations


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
    encoding = Encoding.standard(table).full_rank(table)
    enough = max(_ROWS_ALWAYS_USED, _ROWS_PER_COORDINATE * encoding.width)
    chosen = sample_rows(table, min(enough, _MOST_CELLS // encoding.width), seed)
    order, fresh = group_patterns(np.isnan(table.cells[chosen]))
    chosen = chosen[order]
    rows, weights = encoding.encode(table.cells[chosen]), relative_weights(table)[chosen]
    gaps = np.isnan(rows)
    sizes = np.minimum(gaps[fresh].sum(axis=1), (~gaps[fresh]).sum(axis=1))
    affordable = max(_FEWEST_ROUNDS, int(_MOST_WORK / (1 + (sizes**3.0).sum() / 2)))
    mean, scatter = _first_guess(rows, gaps, weights)
    gaussian = _estimate(encoding, mean, scatter, ridge, weights.sum())
    shares, rounds = weights / weights.sum(), min(max_iter, affordable) if gaps.any() else 0
    filled, changes = np.where(gaps, mean, rows), []
    for done in range(rounds):
        progress.report("Fitting the Gaussian model", done, rounds)
        centred, unexplained = _expect(gaussian, rows, shares, fresh, jobs)
        previous, filled = filled, centred + gaussian.mean
        mean = shares @ filled
        weighted = (filled - mean) * np.sqrt(shares)[:, None]
        gaussian = _estimate(encoding, mean, weighted.T @ weighted + unexplained, ridge, weights.sum())
        changes.append(float(np.linalg.norm(filled - previous) / np.sqrt(np.count_nonzero(gaps))))
        if changes[-1] < tol and done:
            break
    return GaussianFit(gaussian, tuple(changes))


def _first_guess(rows: Floats, gaps: Mask, weights: Floats) -> tuple[Floats, Floats]:
    """The mean, and a covariance that cannot be indefinite: that of the rows filled with the mean."""
    mean, observed = observed_mean(rows, weights), np.maximum(weights @ ~gaps, 1e-12)
    centred = np.where(gaps, 0, rows - mean) * np.sqrt(weights[:, None] / observed)
    return mean, centred.T @ centred


def _choose_ridges(encoding: Encoding, scatter: Floats, count: float) -> Floats:
    """A ridge for each coordinate: stronger in a wide table, weaker for a column that others explain."""
    variances = np.diag(scatter) + _SMALLEST_RIDGE
    # As many rows of noise as there are coordinates, but never so many that they drown the real ones.
    strength = variances.mean() / (1 / encoding.width + 1.5 / count)
    probe = scatter + np.eye(encoding.width) * 0.05 * strength / count
    unexplained = np.add.reduceat(1 / np.diag(np.linalg.inv(probe)), encoding.starts[:-1])
    shares = unexplained / np.add.reduceat(variances, encoding.starts[:-1])
    # With few rows for the width, any column looks explained.
    shares = np.minimum(shares + 2 * (encoding.width / count) ** 2, 1)
    return strength * shares[encoding.owners]


def _estimate(
    encoding: Encoding, mean: Floats, scatter: Floats, ridge: float | None, count: float
) -> Gaussian:
    ridges = _choose_ridges(encoding, scatter, count) if ridge is None else ridge
    covariance = scatter + np.maximum(ridges / count, _SMALLEST_RIDGE) * encoding.noise
    # Through the Cholesky factor, the inverse of a nearly singular matrix stays positive definite.
    root = np.linalg.inv(np.linalg.cholesky(covariance))
    return Gaussian(encoding, mean, covariance, root.T @ root)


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
    length = max(len(rows) // _PARTS + 1, 1_000_000 // gaussian.encoding.width**2)
    parts = thread_map(condition_part, row_blocks(len(rows), length), jobs)
    upper = np.sum([inverses for inverses, _ in parts], axis=0)
    at_gaps, at_observed = (matrix + np.triu(matrix, 1).T for matrix in upper)
    # A row solved on its observed block has the conditional covariance S - S inverse(block) S.
    covariance = gaussian.covariance
    unexplained = (
        at_gaps + sum(share for _, share in parts) * covariance - covariance @ at_observed @ covariance
    )
    return completed, (unexplained + unexplained.T) / 2

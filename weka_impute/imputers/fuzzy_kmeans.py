"""Fuzzy k-means: a gap gets the centroids' values, weighted by the row's memberships."""

from dataclasses import dataclass

import numpy as np

from weka_impute.common import progress
from weka_impute.core.cost import Cost, covariance_cost
from weka_impute.core.summary import Training
from weka_impute.imputers.base import Imputer, Model
from weka_impute.learners.encoding import Encoding, observed_mean
from weka_impute.learners.rowwise import map_rows
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.options import option
from weka_impute.table import Floats, Table

_MOST_ROWS = 5000
_MOST_CLUSTERS = 64
# A centroid also holds this many average rows, so that it has a value where none of its rows has one.
_PRIOR_ROWS = 0.5


@dataclass(frozen=True, eq=False)
class FuzzyKMeansModel(Model):
    encoding: Encoding
    centroids: Floats
    fuzziness: float

    def predict(self, table: Table, jobs: int) -> Floats:
        return map_rows(lambda rows: self._fill(table.cells[rows]), len(table), jobs)

    def _fill(self, cells: Floats) -> Floats:
        # As a stack of one-row matrices, so that a row's result does not depend on its batch.
        terms = _terms(self.encoding.encode(cells))[:, None, :]
        memberships = _memberships(terms, self.centroids, self.fuzziness)
        fills = self.encoding.decode((memberships @ self.centroids)[:, 0])
        return np.where(np.isnan(cells).all(axis=1, keepdims=True), np.nan, fills)


class FuzzyKMeansImputer(Imputer):
    """Fills from fuzzy cluster centres.

    1. Standardise the numbers, turn the labels into dummies, and seed k centroids as k-means++ does.
    2. Give each row memberships proportional to d^(-2/(m-1)), with d its Euclidean distance to a centroid
       over its observed cells.
    3. Move each centroid to the mean of the observed cells, weighted by membership to the power m.
    4. Repeat from 2 until the centroids move by less than `tol` standard deviations, or `max_iter` times.

    A fill is the membership-weighted mean of the centroids. The usual k = 3 and m = 1.5 are too coarse for
    most tables, and with many columns that m merges all centroids; so by default k grows with the rows and m
    stays below that point. Each centroid also holds half an average row. Row weights count, and a long
    table is sampled.

    Li, Deogun, Spaulding and Shuart (2004). Towards missing data imputation: a study of fuzzy k-means
    clustering method. Rough Sets and Current Trends in Computing.

    >>> rows = np.array([[0, 10], [5, 50]] * 20 + [[5, np.nan]])
    >>> FuzzyKMeansImputer(n_clusters=2).fit_transform(rows)[-1].round()
    array([ 5., 50.])
    """

    name = "fuzzy-kmeans"

    n_clusters: int | None = option(
        default=None, minimum=1, help="Number of clusters; by default it grows with the rows, up to 64."
    )
    fuzziness: float | None = option(
        default=None, minimum=1.001, help="The exponent m; by default it falls towards 1 in a wide table."
    )
    max_iter: int = option(default=100, minimum=1, help="The most rounds.")
    tol: float = option(
        default=0.01, minimum=0, help="Stop when the centroids move by fewer standard deviations than this."
    )

    def _cost(self, table: Table) -> Cost:
        return Cost() if self.fuzziness else covariance_cost(table, 0.5)

    def _learn(self, table: Table) -> Model:
        encoding = Encoding.standard(table).full_rank(table)
        chosen = sample_rows(table, _MOST_ROWS, self._seed)
        rows, weights = encoding.encode(table.cells[chosen]), relative_weights(table)[chosen]
        count = min(self.n_clusters or min(_MOST_CLUSTERS, round(len(rows) ** 0.5)), len(rows))
        width, terms, mean = encoding.width, _terms(rows), observed_mean(rows, weights)
        filled = np.where(np.isnan(rows), mean, rows)
        fuzziness = self.fuzziness or _choose_fuzziness(filled - mean, len(table.attributes))
        centroids = _spread_seeds(filled, count, self._seed)
        changes: list[float] = []
        for done in range(self.max_iter):
            progress.report("Moving the centroids", done, self.max_iter)
            sums = (_memberships(terms, centroids, fuzziness) ** fuzziness * weights[:, None]).T @ terms
            moved = (sums[:, :width] + _PRIOR_ROWS * mean) / (sums[:, width:-1] + _PRIOR_ROWS)
            changes.append(float(np.sqrt(np.mean((moved - centroids) ** 2))))
            centroids = moved
            if changes[-1] < self.tol:
                break
        training = Training(len(changes), tuple(changes), {"n_clusters": count, "fuzziness": fuzziness})
        return FuzzyKMeansModel(encoding, centroids, float(fuzziness), training=training)


def _choose_fuzziness(centred: Floats, columns: int) -> float:
    """Centroids merge once m - 1 is about twice the share of the variance that the main direction has."""
    variances = np.linalg.eigvalsh(centred.T @ centred)
    share = variances[-1] / variances.sum() if variances.any() else 1.0
    return 1 + float(min(0.8, 1.3 / columns**0.5, 1.9 * share))


def _spread_seeds(rows: Floats, count: int, seed: int) -> Floats:
    """Rows drawn with chances proportional to their squared distance from those drawn before."""
    lengths, nearest, seeds = (rows**2).sum(axis=1), np.full(len(rows), 1e12), []
    for draw in np.random.default_rng(seed).random(count):
        reach = nearest.cumsum()
        seeds.append(int(np.searchsorted(reach, draw * reach[-1])))
        nearest = np.minimum(nearest, abs(lengths + lengths[seeds[-1]] - rows @ (2 * rows[seeds[-1]])))
    return rows[seeds]


def _terms(rows: Floats) -> Floats:
    """What a squared distance is linear in: the values (0 at gaps), marks of the observed, the length."""
    gaps = np.isnan(rows)
    values = np.where(gaps, 0, rows)
    return np.column_stack([values, ~gaps, (values**2).sum(axis=1)])


def _memberships(terms: Floats, centroids: Floats, fuzziness: float) -> Floats:
    squares = (terms @ np.vstack([-2 * centroids.T, centroids.T**2, np.ones(len(centroids))])).clip(1e-12)
    memberships = (squares.min(axis=-1, keepdims=True) / squares) ** (1 / (fuzziness - 1))
    return memberships / memberships.sum(axis=-1, keepdims=True)

"""The mean or vote of the k nearest rows, plain or weighted by distance."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from weka_impute.core.cost import Cost, search_cost
from weka_impute.core.summary import Training
from weka_impute.imputers.base import Imputer, Model
from weka_impute.imputers.base.options import max_donors_option
from weka_impute.learners.neighbours import Donors, Neighbours, vote
from weka_impute.learners.rowwise import map_rows
from weka_impute.options import option
from weka_impute.table import Floats, Ints, Table

_CANDIDATES = (1, 2, 4, 7, 12, 20, 35)
_TRIAL_CELLS = 2000
_TRIAL_SHARE = 0.15


@dataclass(frozen=True, eq=False)
class KNNModel(Model):
    donors: Donors
    n_neighbors: int
    by_distance: bool

    def predict(self, table: Table, jobs: int) -> Floats:
        size = self.donors.block_size(self.n_neighbors)
        return map_rows(lambda rows: self._fill(table.cells[rows].copy()), len(table), jobs, size)

    def _fill(self, cells: Floats) -> Floats:
        gaps = np.isnan(cells)
        found = self.donors.for_cells(cells, gaps, self.n_neighbors)
        columns = np.nonzero(gaps)[1]
        values, weights = _ballots(self.donors, found, columns, self.by_distance)
        cells[gaps] = vote(values, weights, self.donors.label_counts[columns] > 0)
        cells[gaps.all(axis=1)] = np.nan  # no donor is nearer than another
        return cells


class KNNImputer(Imputer):
    """Fills a gap from the k nearest rows that have that column.

    1. Measure Euclidean distance over the row's observed cells, on standardised numbers and dummies.
    2. Take the donors' mean, or their most frequent label. Row weights count.

    Unlike in the paper and in scikit-learn, a donor's own gap adds the column's expected squared difference,
    and k is by default the one that best restores some hidden cells. On complete donors and a given k, the
    fills are scikit-learn's for standardised columns. The model holds the training rows. Time grows with
    rows times donors, and irrelevant columns blur the distance.

    Troyanskaya et al. (2001). Missing value estimation methods for DNA microarrays. Bioinformatics 17.

    >>> rows = np.array([[1, 10], [2, 20], [8, 80], [9, 90], [1.4, np.nan]])
    >>> KNNImputer(n_neighbors=2).fit_transform(rows)[-1]
    array([ 1.4, 15. ])
    """

    name = "knn"

    n_neighbors: int | None = option(
        default=None, minimum=1, help="Number of neighbours; by default the best on hidden cells."
    )
    weights: Literal["uniform", "distance"] = option(
        default="uniform", help="Weigh the neighbours alike, or by the inverse of their distance."
    )
    max_donors: int | None = max_donors_option()

    def _cost(self, table: Table) -> Cost:
        return search_cost(table, self.max_donors)

    def _learn(self, table: Table) -> Model:
        donors, by_distance = Donors.euclidean(table, self.max_donors, self._seed), self.weights == "distance"
        if self.n_neighbors is not None:
            return KNNModel(donors, int(self.n_neighbors), by_distance)
        best = _best_count(donors, by_distance, self._seed)
        return KNNModel(donors, best, by_distance, training=Training(chosen={"n_neighbors": best}))


def _ballots(donors: Donors, found: Neighbours, columns: Ints, by_distance: bool) -> tuple[Floats, Floats]:
    """The neighbours' values, and how much each counts."""
    weights = donors.weights[found.donors] * np.isfinite(found.distances)
    if by_distance:
        # An exact match outweighs all else.
        weights /= np.sqrt(found.distances.clip(1e-40))
    return donors.values(found.donors, columns), weights


def _best_count(donors: Donors, by_distance: bool, seed: int) -> int:
    """Hide a few cells of some donors, and see how many of the other donors restore them best."""
    columns = len(donors.scale)
    share = max(_TRIAL_SHARE, 1 / columns)
    cells = donors.cells[: int(_TRIAL_CELLS / (share * columns)) + 20]
    hidden = (np.random.default_rng(seed).random(cells.shape) < share) & ~np.isnan(cells)
    hidden[(hidden | np.isnan(cells)).all(axis=1)] = False
    found = donors.for_cells(np.where(hidden, np.nan, cells), hidden, max(_CANDIDATES), np.arange(len(cells)))
    owners = np.nonzero(hidden)[1]
    values, weights = _ballots(donors, found, owners, by_distance)
    nominal, truth = donors.label_counts[owners] > 0, cells[hidden]

    def error(count: int) -> float:
        fills = vote(values[:, :count], weights[:, :count], nominal)
        losses = np.fmax(np.where(nominal, fills != truth, ((fills - truth) / donors.scale[owners]) ** 2), 0)
        means = np.bincount(owners, losses, columns) / np.bincount(owners, minlength=columns).clip(1)
        return float(np.where(donors.label_counts > 0, means, np.sqrt(means)).sum())

    return min(_CANDIDATES, key=error)

"""A real value from the most similar row, by Gower's coefficient."""

from dataclasses import dataclass

import numpy as np

from weka_impute.core.cost import Cost, search_cost
from weka_impute.imputers.base import Imputer, Model
from weka_impute.imputers.base.options import max_donors_option
from weka_impute.learners.neighbours import Donors, vote
from weka_impute.learners.rowwise import map_rows
from weka_impute.table import Floats, Table

_MOST_TIED = 12
_TIE = 1 + 1e-5  # equal sums of single-precision terms may differ by rounding


@dataclass(frozen=True, eq=False)
class HotDeckModel(Model):
    donors: Donors

    def predict(self, table: Table, jobs: int) -> Floats:
        size = self.donors.block_size(_MOST_TIED)
        return map_rows(lambda rows: self._fill(table.cells[rows].copy()), len(table), jobs, size)

    def _fill(self, cells: Floats) -> Floats:
        gaps = np.isnan(cells)
        columns = np.nonzero(gaps)[1]
        donors, distances = self.donors.for_cells(cells, gaps, _MOST_TIED)
        tied = np.isfinite(distances) & (distances <= distances[:, :1] * _TIE)
        values = self.donors.values(donors, columns)
        typical = vote(values, tied * self.donors.weights[donors], self.donors.label_counts[columns] > 0)
        closest = np.where(tied, abs(values - typical[:, None]), np.inf).argmin(axis=1)
        cells[gaps] = np.where(tied[:, 0], values[np.arange(len(values)), closest], np.nan)
        return cells


class HotDeckImputer(Imputer):
    """Copies each missing value from the most similar row that has it.

    Similarity is Gower's coefficient over the row's observed cells: 1 - |difference| / range for a number,
    and 1 or 0 for a label. Among equally similar donors (up to 12), the most typical value wins.

    The paper draws on complete rows only, and a table may have none. Here any row that has the value may
    give it, and in a column that it lacks it counts as similar as a random row. Every fill is a value that
    occurs, so the spread of a column is kept; for the same reason the error is above that of the mean where
    columns are unrelated. The model holds the training rows, and time grows with rows times donors.

    Silva-Ramírez et al. (2011). Missing value imputation on missing completely at random data using
    multilayer perceptrons. Neural Networks 24.

    >>> rows = np.array([[1, 10], [2, 20], [8, 80], [7, np.nan]])
    >>> HotDeckImputer().fit_transform(rows)[-1]
    array([ 7., 80.])
    """

    name = "hot-deck"

    max_donors: int | None = max_donors_option()

    def _cost(self, table: Table) -> Cost:
        return search_cost(table, self.max_donors)

    def _learn(self, table: Table) -> Model:
        return HotDeckModel(Donors.gower(table, self.max_donors, self._seed))

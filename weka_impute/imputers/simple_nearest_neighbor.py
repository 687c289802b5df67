"""Nearest neighbours by any of WEKA's searches and distances."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.bridge.neighbours import SEARCH, NeighbourSearch
from weka_impute.bridge.spec import WekaSpec
from weka_impute.common.java_compat import hash_order, string_hash
from weka_impute.common.parallel import thread_map
from weka_impute.core.cost import Cost
from weka_impute.core.layout import IGNORED, NESTED, TEXT
from weka_impute.core.view import Scope, View
from weka_impute.imputers.base import Imputer, Model
from weka_impute.imputers.base.options import as_original_option
from weka_impute.options import option
from weka_impute.table import Attribute, Floats, Ints, Table

_ROWS_PER_TASK = 64


@dataclass(frozen=True, eq=False)
class SearchModel(Model):
    table: Table
    search: WekaSpec
    count: int
    as_original: bool

    def predict(self, table: Table, jobs: int) -> Floats:
        def fill(start: int) -> list[Floats]:
            return [self._fill(row) for row in table.cells[start : start + _ROWS_PER_TASK]]

        return np.concatenate(thread_map(fill, range(0, len(table), _ROWS_PER_TASK), jobs, "searching"))

    def _fill(self, row: Floats) -> Floats:
        neighbours = self.table.cells[self._neighbours(row)]
        filled = row.copy()
        for column in np.flatnonzero(np.isnan(row)).tolist():
            values = neighbours[~np.isnan(neighbours[:, column]), column]
            if not len(values) and not self.as_original:
                values = self._nearest_donors(row, column)
            filled[column] = _consensus(values, self.table.attributes[column])
        return filled

    def _neighbours(self, row: Floats) -> Ints:
        copies = 0 if self.as_original else self._copies[_key(row)]
        found, distances = self._search(None).nearest(row, self.count + copies)
        if not copies:
            return found
        # A stored copy of the row has the same gaps: it would take a place and offer nothing.
        stored = self.table.cells[found]
        others = ~((stored == row) | (np.isnan(stored) & np.isnan(row))).all(axis=1)
        found, distances = found[others], distances[others]
        return found[distances <= distances[: self.count].max(initial=0)]

    def _nearest_donors(self, row: Floats, column: int) -> Floats:
        values = self.table.cells[:, column]
        donors = values[~np.isnan(values)]
        return donors[self._search(column).nearest(row, self.count)[0]] if len(donors) else donors

    def _search(self, column: int | None) -> NeighbourSearch:
        """A search among the stored rows that have this column, or among all."""
        if column not in self._searches:
            rows = self.table if column is None else self.table.take(~np.isnan(self.table.cells[:, column]))
            self._searches[column] = NeighbourSearch(self.search, rows, dates_count=not self.as_original)
        return self._searches[column]

    @cached_property
    def _searches(self) -> dict[int | None, NeighbourSearch]:
        return {}

    @cached_property
    def _copies(self) -> Counter[bytes]:
        return Counter(map(_key, self.table.cells))


def _key(row: Floats) -> bytes:
    return np.where(np.isnan(row), np.inf, row + 0.0).tobytes()


def _consensus(values: Floats, attribute: Attribute) -> float:
    """The mean or the most frequent label, with the original's choices where there is a tie or no value."""
    if not attribute.is_nominal:
        return float(np.cumsum(values)[-1] / len(values)) if len(values) else 0.0
    if not len(values):
        return next(iter(hash_order([string_hash(label) for label in attribute.labels])), np.nan)
    counts = np.bincount(values.astype(np.intp))
    tied = np.flatnonzero(counts == counts.max()).tolist()
    return min(tied, key=lambda code: attribute.labels[code].encode("utf-16-be", "surrogatepass"))


class SimpleNearestNeighborImputer(Imputer):
    """The mean or most frequent label of a row's neighbours, found by one of WEKA's searches.

    All the gaps of a row are filled from one set: its nearest stored rows and any tied with the last. Unlike
    the original WEKA package, a row is not its own neighbour, dates count in the distance, the class is not
    filled, and if no neighbour has a value the nearest rows that have it are asked. WEKA's distances take a
    gap for the largest difference, so `knn` is more accurate, and much faster.

    >>> nan = float("nan")
    >>> rows = [[1, 10], [2, 20], [9, 25], [1.2, nan]]
    >>> float(SimpleNearestNeighborImputer(n_neighbors=1).fit_transform(rows)[-1][1])
    20.0
    """

    name = "simple-nearest-neighbor"
    weka_scheme = "SimpleNearestNeighbor"

    n_neighbors: int = option(
        default=100, minimum=1, maximum=10**9, weka="-num-neighbors", help="The number of neighbours."
    )
    search: str = option(
        default="weka.core.neighboursearch.LinearNNSearch",
        role="search",
        help="WEKA's neighbour search, with its options and distance.",
    )
    as_original: bool = as_original_option()

    def _scope(self) -> Scope:
        return Scope.RAW if self.as_original else Scope.HEADER

    def _cost(self, table: Table) -> Cost:
        pairs = float(table.gaps.any(axis=1).sum()) * len(table)
        return Cost(1.2e-8 * pairs * len(table.attributes), faster="choose knn")

    def _learn(self, table: Table) -> Model:
        search = WekaSpec(self.search)
        search.create(SEARCH)  # so that a mistake in it shows at fit
        return SearchModel(table, search, max(1, min(self.n_neighbors, len(table))), self.as_original)

    def _unfilled(self, view: View, model: Model) -> dict[int, str]:
        unusable = super()._unfilled(view, model)
        if not self.as_original:
            return unusable
        return {index: why for index, why in unusable.items() if why in (TEXT, NESTED, IGNORED)}

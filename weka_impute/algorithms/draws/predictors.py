"""The columns in the forms that the two models read, and which of them predict which."""

from functools import cached_property

import numpy as np

from weka_impute.learners.encoding import Encoding
from weka_impute.learners.forest_bins import Bins, Codes, pad_lanes
from weka_impute.table import Floats, Ints, Table

_MOST_DUMMIES = 16  # rarer labels are told apart by the trees alone
_MOST_TERMS = 96  # in one column's regression
_AFFINITY_ROWS = 5000


class Features:
    """Turns a column into terms for a regression and lanes for trees. It is fitted on a complete table."""

    def __init__(self, table: Table) -> None:
        self._table = table
        self._encoding = Encoding.standard(table)
        self._bins = Bins.fit(table.cells, table.label_counts)
        self._lane_starts = np.cumsum([0, *(lanes.shape[1] for lanes in self._bins.lanes)])
        labels = [_dummies(column, n) for column, n in zip(table.cells.T, table.label_counts, strict=True)]
        self._term_counts = np.array([len(found) for found in labels])
        self._term_owners = np.repeat(np.arange(len(labels)), self._term_counts)
        self._term_labels = np.concatenate(labels)

    def standardize(self, values: Floats, column: int) -> Floats:
        return (values - self._encoding.shift[column]) / self._encoding.scale[column]

    def terms(self, cells: Floats, rows: Ints, columns: Ints) -> Floats:
        """Standardised numbers and 0/1 dummies for these rows and columns."""
        chosen = np.isin(np.arange(cells.shape[1]), columns)[self._term_owners]
        owners, labels = self._term_owners[chosen], self._term_labels[chosen]
        terms = cells[np.ix_(rows, owners)]
        numbers = (terms - self._encoding.shift[owners]) / self._encoding.scale[owners]
        # A new row may lie absurdly far out, and its score must stay finite.
        return np.where(np.isnan(labels), numbers.clip(-1e6, 1e6), terms == labels)

    def codes(self, cells: Floats) -> Codes:
        return self._bins.encode(cells)

    def recode(self, codes: Codes, rows: Ints, column: int, values: Floats) -> None:
        """Bring `codes` up to date with new values in one column."""
        start, stop = self._lane_starts[column : column + 2]
        codes[rows, start:stop] = self._bins_of([column]).encode(values[:, None])[:, : stop - start]

    def lanes(self, columns: Ints, share: float) -> tuple[Ints, np.ndarray]:
        """Where these columns are in a row of codes, padded with unused lanes, and each lane's chance."""
        lanes = np.concatenate([np.arange(*self._lane_starts[c : c + 2]) for c in columns])
        return np.resize(lanes, pad_lanes(len(lanes))), self._bins_of(columns.tolist()).chances(share)

    def predictors_of(self, target: int) -> Ints:
        """All other columns or, in a wide table, those most closely related to the target."""
        others = np.delete(np.arange(len(self._term_counts)), target)
        if self._term_counts[others].sum() <= _MOST_TERMS:
            return others
        strength = np.square(self._unit_terms.T @ self._unit_terms[:, self._term_owners == target])
        affinity = np.maximum.reduceat(strength.max(axis=1), np.cumsum(self._term_counts) - self._term_counts)
        closest = others[np.argsort(-affinity[others], kind="stable")]
        return np.sort(closest[np.cumsum(self._term_counts[closest]) <= _MOST_TERMS])

    @cached_property
    def _unit_terms(self) -> Floats:
        n_rows, n_columns = self._table.cells.shape
        rows = np.arange(0, n_rows, n_rows // _AFFINITY_ROWS + 1)
        terms = self.terms(self._table.cells, rows, np.arange(n_columns))
        terms -= terms.mean(axis=0)
        return terms / (np.linalg.norm(terms, axis=0) + 1e-30)

    def _bins_of(self, columns: list[int]) -> Bins:
        return Bins(tuple(self._bins.edges[c] for c in columns), tuple(self._bins.lanes[c] for c in columns))


def _dummies(values: Floats, n_labels: int) -> Floats:
    """The labels that get a term each; NaN stands for the one term of a number."""
    if not n_labels:
        return np.array([np.nan])
    commonest = np.argsort(-np.bincount(values.astype(np.intp)), kind="stable")
    return commonest[: 1 if n_labels == 2 else _MOST_DUMMIES].astype(np.float64)

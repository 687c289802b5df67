"""The columns as terms of a regression, kept up to date while a chain changes their cells."""

from collections.abc import Collection, Sequence
from copy import copy
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from weka_impute.algorithms.draws.margins import BoxCox, Margin
from weka_impute.learners.forest_bins import Bins, Codes
from weka_impute.learners.rowwise import ordered_product
from weka_impute.table import Floats, Ints, Mask, Table

_MOST_DUMMIES = 32  # rarer labels are told apart by the trees alone
_VERY_WIDE = 600
_MOST_COMPONENTS = 20
_COMPONENT_ROWS = 2000


class Basis:
    """Term 0 is the constant. A number has a term on its scale, and one more as it is if that scale is the
    logarithm. A label or a spike has a dummy, and a key nothing. With groups, the terms' group means follow.
    """

    def __init__(self, table: Table, margins: Sequence[Margin], keys: Collection[int]) -> None:
        self.margins, self._table = margins, table
        self._scales: list[list[BoxCox]] = []
        self._dummies: list[Floats] = []
        for column, (margin, attribute) in enumerate(zip(margins, table.attributes, strict=True)):
            values = table.cells[:, column]
            values = values[~np.isnan(values)]
            scales, dummies = [margin.scale, *[BoxCox.fit(values)] * (not margin.scale.power)], margin.spikes
            if column in keys:
                scales, dummies = [], dummies[:0]
            elif margin.levels is not None and not margin.ordered:
                order = np.argsort(-np.unique(values, return_counts=True)[1], kind="stable")
                scales, dummies = [], margin.levels[order[len(order) <= _MOST_DUMMIES :][:_MOST_DUMMIES]]
            elif margin.levels is not None and attribute.is_nominal:
                dummies = margin.levels[1:-1][:_MOST_DUMMIES]
            self._scales.append(scales)
            self._dummies.append(dummies)
        counts = [len(s) + len(d) for s, d in zip(self._scales, self._dummies, strict=True)]
        self.starts = np.cumsum([1, *counts])
        self.owners = np.repeat(np.arange(-1, len(counts)), [1, *counts])
        self.curved = np.zeros(len(self.owners), bool)  # the terms of which curves make sense
        self.unlogged = np.zeros(len(self.owners), bool)
        for start, scales, margin in zip(self.starts, self._scales, margins, strict=False):
            self.curved[start : start + bool(scales)] = margin.levels is None or len(margin.levels) > 2
            self.unlogged[start + 1 : start + len(scales)] = True

    @property
    def is_very_wide(self) -> bool:
        """If so, no work may grow with the square of the terms."""
        return len(self.owners) > _VERY_WIDE

    def span(self, column: int) -> slice:
        return slice(self.starts[column], self.starts[column + 1])

    def encode(self, column: int, values: Floats) -> Floats:
        """A line for each of the column's terms."""
        scales, dummies = self._scales[column], self._dummies[column]
        terms = np.empty((len(scales) + len(dummies), len(values)))
        for line, scale in enumerate(scales):
            terms[line] = scale(values) if line else self.margins[column].scores(values)
        if len(dummies):
            terms[len(scales) :] = 2.0 * (values == dummies[:, None])  # as far apart as -1 and 1
        return terms

    @cached_property
    def bins(self) -> Bins:
        """For the trees, to which an ordered category is a number."""
        nominal = [not margin.ordered for margin in self.margins]
        cells = self._table.cells
        return Bins.fit(
            np.where(np.isnan(cells), np.nanmin(cells, axis=0), cells), self._table.label_counts * nominal
        )

    @cached_property
    def lane_starts(self) -> Ints:
        return np.cumsum([0, *(lanes.shape[1] for lanes in self.bins.lanes)])


class State:
    """Complete rows, with their terms. Rows that are no donors take their groups' means from `donors`."""

    def __init__(
        self, basis: Basis, cells: Floats, gaps: Mask, groups: Ints | None, donors: Self | None = None
    ) -> None:
        self.basis, self.cells, self.gaps, self.groups = basis, np.array(cells, order="F"), gaps, groups
        width = len(basis.owners)
        self.terms = np.ones((width if groups is None else 2 * width, len(cells)))
        for column in range(cells.shape[1]):
            self.terms[basis.span(column)] = basis.encode(column, self.cells[:, column])
        self._averages = groups is not None and donors is None
        if groups is not None and donors is not None:
            self.terms[width:] = donors.terms[width:, donors.first_rows[groups]]
        elif self._averages:
            self._average(slice(1, width))
        self._codes: Codes | None = None
        self._components: tuple[Floats, Floats] | None = None

    def set(self, column: int, rows: Ints, values: Floats) -> None:
        span, terms = self.basis.span(column), self.basis.encode(column, values)
        if self._components is not None:
            loadings, scores = self._components
            scores[:, rows] += ordered_product((terms - self.terms[span, rows]).T, loadings[span]).T
        self.cells[rows, column], self.terms[span, rows] = values, terms
        if self._averages:
            self._average(span)
        if self._codes is not None:
            bins, (start, stop) = self.basis.bins, self.basis.lane_starts[column : column + 2]
            own = Bins(bins.edges[column : column + 1], bins.lanes[column : column + 1])
            self._codes[rows, start:stop] = own.encode(values[:, None])[:, : stop - start]

    def trying(self, column: int, rows: Ints, values: Floats) -> Self:
        """These rows, which may repeat, with other values in one column. Only their terms may be read."""
        tried = copy(self)
        tried.terms = self.terms.take(rows, axis=1)
        tried.terms[self.basis.span(column)] = self.basis.encode(column, values)
        return tried

    @property
    def codes(self) -> Codes:
        if self._codes is None:
            self._codes = self.basis.bins.encode(self.cells)
        return self._codes

    @cached_property
    def first_rows(self) -> Ints:
        """A row of each group."""
        assert self.groups is not None
        return np.unique(self.groups, return_index=True)[1]

    def leaders(self, rows: Ints) -> Ints:
        """For each row, the one that stands for its group."""
        assert self.groups is not None
        return self.first_rows[self.groups[rows]]

    @cached_property
    def loadings(self) -> Floats:
        """The terms' principal components that stand out from noise, scaled to unit variance."""
        from scipy.linalg import svd

        terms = self.terms[: len(self.basis.owners), :: len(self.cells) // _COMPONENT_ROWS + 1]
        means, spreads = terms.mean(axis=1), np.maximum(terms.std(axis=1), 0.3)
        axes, sizes, _ = svd((terms - means[:, None]) / spreads[:, None], full_matrices=False)
        width, n_rows = terms.shape
        left = 1 - np.concatenate([[0], np.cumsum(sizes[:-1] ** 2)]) / max(sizes @ sizes, 1e-300)
        # Noise with the variance that is left reaches the Marchenko-Pastur edge.
        clear = sizes > 1.05 * np.sqrt(left.clip(1e-6)) * (np.sqrt(width) + np.sqrt(n_rows))
        count = min(int(np.append(clear, False).argmin()), _MOST_COMPONENTS, n_rows // 10)
        loadings = axes[:, :count] / spreads[:, None] / sizes[:count] * np.sqrt(n_rows)
        loadings[0] = -means[1:] @ loadings[1:]
        return loadings

    def components(self, loadings: Floats, without: int, rows: Ints) -> Floats:
        """The rows' scores, less what one column adds to them."""
        if self._components is None:
            self._components = loadings, ordered_product(self.terms[: len(loadings)].T, loadings).T.copy()
        span = self.basis.span(without)
        own = ordered_product(self.terms[span, rows].T, loadings[span]).T
        return self._components[1][:, rows] - own

    def _average(self, span: slice) -> None:
        assert self.groups is not None
        sizes, width = np.bincount(self.groups), len(self.basis.owners)
        for term in range(span.start, span.stop):
            self.terms[width + term] = (np.bincount(self.groups, self.terms[term]) / sizes)[self.groups]


@dataclass(frozen=True, eq=False)
class Design:
    """The predictors of one regression: terms, then any principal components and curves."""

    terms: Ints
    column: int  # the one that is predicted
    loadings: Floats | None = None
    products: Ints = field(default_factory=lambda: np.empty((0, 2), np.intp))  # pairs of terms
    bent: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    knots: Floats = field(default_factory=lambda: np.empty(0))
    cubed: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    stepped: Ints = field(default_factory=lambda: np.empty(0, np.intp))
    thresholds: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def width(self) -> int:
        components = 0 if self.loadings is None else self.loadings.shape[1]
        return (
            len(self.terms)
            + components
            + len(self.products)
            + len(self.bent)
            + len(self.cubed)
            + len(self.stepped)
        )

    @property
    def is_curved(self) -> bool:
        return len(self.products) + len(self.bent) + len(self.stepped) > 0

    def matrix(self, state: State, rows: Ints) -> Floats:
        """A line for each predictor."""

        def read(terms: Ints) -> Floats:
            return state.terms[terms].take(rows, axis=1)

        parts = [read(self.terms)]
        if self.loadings is not None:
            parts.append(state.components(self.loadings, self.column, rows))
        if len(self.products):
            parts.append(read(self.products[:, 0]) * read(self.products[:, 1]))
        if len(self.bent):
            parts.append(bend(read(self.bent) - self.knots[:, None]))
        if len(self.cubed):
            parts.append(_cube(read(self.cubed)))
        if len(self.stepped):
            parts.append(np.where(read(self.stepped) > self.thresholds[:, None], 2.0, 0.0))
        return np.concatenate(parts) if len(parts) > 1 else parts[0]


def _cube(scores: Floats) -> Floats:
    """Far out it goes on straight, so that a wild value does not explode."""
    return np.minimum(scores * scores, 16) * scores


def bend(offsets: Floats) -> Floats:
    """A hyperbola: a smooth change of slope at 0, which stays straight beyond the data."""
    return np.sqrt(offsets * offsets + 0.25)

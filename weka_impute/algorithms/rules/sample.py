"""The rows in which rules are sought."""

import math
from collections.abc import Sequence
from functools import cached_property, lru_cache

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.support import Support
from weka_impute.common.columns import searched_columns
from weka_impute.table import Floats, Ints, Table

_ROWS, _KEY_ROWS, _KEY_CELLS = 2048, 32_768, 4_000_000


class Sample:
    """Random rows in random order, so that the first few of them are a sample too.

    `values` and `cells` hold the few rows that most searches need, `many` more of them, and `whole` all.
    """

    def __init__(self, table: Table, supports: Sequence[Support]) -> None:
        self._cells = table.cells if table.weights is None else table.cells[table.weights > 0]
        count, width = self._cells.shape
        size = min(count, max(_ROWS, min(_KEY_ROWS, _KEY_CELLS // max(width, 1))))
        self._rows = _random_rows(count, size)
        self.values = np.ascontiguousarray(self.many[:, :_ROWS])  # a row for each column
        self.cells: Cells = dict(enumerate(self.values))
        self.columns = tuple(map(Column, range(width), table.attributes, supports, self.values))
        self.whole: Cells = Rows(self._cells.T, slice(None))

    @cached_property
    def many(self) -> Floats:
        """Enough rows for the keys of a long table to recur."""
        return np.take(self._cells.T, self._rows, axis=1)

    @cached_property
    def varied(self) -> list[Column]:
        """The columns to search."""
        columns = (self.columns[at] for at in searched_columns(len(self.columns)))
        return [c for c in columns if not c.attribute.is_text and len(c.frequencies[0]) > 1]

    def evidence(self, columns: int = 2) -> float:
        """The log of the odds against chance that a rule needs, given how many of its size are tried."""
        return math.log(2000) + columns * math.log(max(len(self.columns), 2))


@lru_cache(maxsize=4)
def _random_rows(count: int, size: int) -> Ints:
    return np.random.default_rng(0).choice(count, size, replace=False)

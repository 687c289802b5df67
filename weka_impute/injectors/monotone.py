"""Gaps in a monotone pattern."""

import numpy as np

from weka_impute.injectors.ratio import RatioInjector
from weka_impute.table import Floats, Table


class MonotoneInjector(RatioInjector):
    """Random rows drop out: once a cell is hidden, so are all the chosen cells to its right.

    The share of gaps rises evenly from none in the first column.
    """

    name = "monotone"

    def _scores(self, table: Table, targets: list[int]) -> Floats:
        return np.outer(1 / (1 - self._random.random(len(table))), np.arange(len(targets)) + 1e-9)

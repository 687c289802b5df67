"""Blanks whole columns."""

import numpy as np

from weka_impute.injectors.base import RangeInjector
from weka_impute.table import Mask, Table


class AllWithinRangeInjector(RangeInjector):
    """Blanks every cell of the chosen columns."""

    name = "all-within-range"
    weka_scheme = "AllWithinRange"

    def _hide(self, table: Table) -> Mask:
        return np.isin(np.arange(len(table.names)), self._targets(table))

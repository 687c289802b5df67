"""Gaps that are missing not at random."""

import numpy as np

from weka_impute.injectors.ratio import RatioInjector
from weka_impute.table import Floats, Table


class MNARInjector(RatioInjector):
    """A cell is likelier to be hidden the higher its own value is."""

    name = "mnar"

    def _scores(self, table: Table, targets: list[int]) -> Floats:
        return np.column_stack([self._scores_from(table, column) for column in targets])

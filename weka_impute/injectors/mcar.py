"""Gaps that are missing completely at random."""

from weka_impute.injectors.ratio import RatioInjector
from weka_impute.table import Floats, Table


class MCARInjector(RatioInjector):
    """Every observed cell is as likely to be hidden as any other."""

    name = "mcar"

    def _scores(self, table: Table, targets: list[int]) -> Floats:
        return self._random.random((len(table), len(targets)))

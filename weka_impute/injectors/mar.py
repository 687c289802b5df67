"""Gaps that are missing at random."""

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.injectors.ratio import RatioInjector
from weka_impute.table import Floats, Table

_DRIVER_SHARE = 0.3


class MARInjector(RatioInjector):
    """A column's gaps are likelier where another column, its driver, is high.

    Drivers get no gaps. They are the columns outside `columns`, the class aside. If there are none, up to
    30% of the columns are drawn to be drivers, and the others get more gaps to make up the ratio.
    """

    name = "mar"

    def _draw_drivers(self, table: Table) -> tuple[int, ...]:
        targets = self._targets(table)
        varying = [
            column
            for column, values in enumerate(table.cells.T)
            if column not in table.class_indices
            and not table.attributes[column].is_text
            and len(np.unique(values[~np.isnan(values)])) > 1
        ]
        # Half of the cells that may stay are left to the columns with gaps.
        count = max(1, int(len(targets) * min(_DRIVER_SHARE, (1 - self.ratio) / 2)))
        spared = [column for column in varying if column not in targets]
        drivers = spared or self._random.permutation(varying)[:count].tolist()
        return tuple(self._random.permutation(drivers).tolist())

    def _scores(self, table: Table, targets: list[int]) -> Floats:
        observed, drivers = (~table.gaps[:, targets]).sum(axis=0), self.state_.drivers
        dependent = [place for place, column in enumerate(targets) if column not in drivers]
        most = observed[dependent].sum() / observed.sum() if drivers else 0
        if self.state_.threshold is None and self.ratio > most:
            raise ImputeError(
                f"MAR gaps depend on a column that varies and stays complete, so this table allows a "
                f"ratio of at most {np.floor(most * 100) / 100:g}: lower it, or use mcar"
            )
        scores = np.full((len(table), len(targets)), -np.inf)
        for turn, place in enumerate(dependent):
            scores[:, place] = self._scores_from(table, drivers[turn % len(drivers)])
        return scores

"""Random gaps in the same cells as the original WEKA package makes."""

import numpy as np

from weka_impute.common.java_compat import JavaRandom
from weka_impute.injectors.base import RangeInjector
from weka_impute.options import option
from weka_impute.table import Mask, Table


class RandomPercentageInjector(RangeInjector):
    """Hides each cell with a given chance, so the share of gaps is only approximate.

    Each entry of the range draws from a Java random stream of its own, so the order in which the columns
    are written matters, and a column written twice gets two chances.
    """

    name = "random-percentage"
    weka_scheme = "RandomPercentage"

    ratio: float = option(
        default=0.2, minimum=0, maximum=1, weka="-percentage", help="The chance that a cell is hidden."
    )
    random_state: int = option(
        default=1,
        minimum=-(2**63),
        maximum=2**63 - 1,
        cli="--seed",
        weka="-seed",
        help="Seed of the streams.",
    )
    as_original: bool = option(
        default=False, help="Blank the class too when no range is given, as the original WEKA package does."
    )

    def _start(self, table: Table) -> None:
        master = JavaRandom(int(self.random_state))
        self.state_.streams = tuple((at, JavaRandom(master.next_int()).state) for at in self._range(table))

    def _hide(self, table: Table) -> Mask:
        hidden = np.zeros(table.cells.shape, dtype=bool)
        stream, moved_on = JavaRandom(0), []
        for column, state in self.state_.streams:
            stream.state = state
            hidden[:, column] |= stream.next_doubles(len(table)) < self.ratio
            moved_on.append((column, stream.state))
        self.state_.streams = tuple(moved_on)
        if self.as_original:
            return hidden
        return hidden & np.isin(np.arange(len(table.names)), self._targets(table))

"""Near twins: rows that agree in more columns than chance explains, as one thing measured twice does."""

import numpy as np
from numpy.typing import NDArray

from weka_impute.table import Floats, Ints, Table

_PROBED_ROWS, _MOST_WORK = 48, 1e9  # rows squared times columns
_FEWEST_COLUMNS, _CROWD = 4, 12
_LEAD, _SHARE = 7.0, 0.3  # so many rows must have a twin whose log odds lead the crowd's by so much
_CLOSE = 0.15


class Twins:
    """Numbers agree within about `tolerance` standard deviations, and labels if they are equal."""

    def __init__(self, cells: Floats, label_counts: Ints, units: Ints, tolerance: float) -> None:
        seen = ~np.isnan(cells)
        self._reach = np.fmax.reduce(np.abs(cells), initial=1e-300)  # in which no square overflows
        unit, counts = np.where(seen, cells / self._reach, 0), np.maximum(seen.sum(axis=0), 1)
        self._centre = unit.sum(axis=0) / counts
        spread = np.sqrt((np.square(unit - self._centre) * seen).sum(axis=0) / counts) + 1e-12
        self._step = np.where(label_counts > 0, 0.1 / self._reach.clip(1), tolerance * spread)
        self._donors, self._units = np.ascontiguousarray(self._scaled(cells).T), units
        # Agreement says little in a column where most rows agree.
        distances = np.abs(self._donors[:, 1:] - self._donors[:, :-1])
        chances = ((distances < 1).sum(axis=1) + 1) / ((distances >= 0).sum(axis=1) + 2)
        self._rewards = -np.log(chances).astype(np.float32)

    def likest(self, cells: Floats, count: int, units: Ints | None = None) -> tuple[Ints, Floats]:
        """For each row, the likeliest twins among the donors of other units, and their log odds."""
        from weka_impute.learners import twin_kernels

        found, odds = np.zeros((len(cells), count), np.int64), np.full((len(cells), count), -1e9, np.float32)
        pairs = (self._units, np.full(len(cells), -1) if units is None else units)
        twin_kernels.likest(self._donors, self._rewards, pairs, self._scaled(cells), found, odds)
        return found, odds.astype(np.float64)

    def _scaled(self, cells: Floats) -> NDArray[np.float32]:
        with np.errstate(over="ignore"):
            return np.ascontiguousarray(
                ((cells / self._reach - self._centre) / self._step).clip(-1e9, 1e9), np.float32
            )


def has_twins(table: Table, units: Ints) -> bool:
    """Whether many of these shuffled rows have one in another unit, and all can be compared in good time."""
    rows, columns = table.cells.shape
    if columns < _FEWEST_COLUMNS or rows < _PROBED_ROWS or rows**2 * columns > _MOST_WORK:
        return False
    twins = Twins(table.cells, table.label_counts, units, _CLOSE)
    odds = twins.likest(table.cells[:_PROBED_ROWS], _CROWD, units[:_PROBED_ROWS])[1]
    return bool(np.mean(odds[:, 0] - odds[:, -1].clip(0) > max(_LEAD, columns / 2)) > _SHARE)

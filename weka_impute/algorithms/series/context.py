"""What surrounds some rows: the panel of one key, and the rows' own places in it."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weka_impute.algorithms.series.keys import Places
from weka_impute.algorithms.series.panel import Clock, Panel, Series, Spots
from weka_impute.learners.encoding import Encoding
from weka_impute.learners.rowwise import row_blocks
from weka_impute.table import DAY, Floats, Ints, Mask, Table

YEAR = 365.2425 * DAY
_DUMMIES = 3  # of a label, as signals
_COMPARED_ROWS = 3000
_PERIODS = 16
_LACKING = 0.3  # the share of a column's gaps in entities without it, from which whole entities are left out


class Signals:
    """What may move with a column: numbers, common labels, the time, and its daily and yearly cycles."""

    def __init__(self, sample: Table, clock: Clock | None, times: Floats | None) -> None:
        self.clock, self.encoding = clock, Encoding.robust(sample).full_rank(sample, _DUMMIES).centred(sample)
        self._middle, self._periods = 0.0, np.empty(0)
        if clock and times is not None:
            steps = clock.steps(times[~np.isnan(times)])
            periods = np.array([DAY, DAY / 2, YEAR, YEAR / 2] * clock.is_dated) / clock.step
            self._middle, self._periods = steps.mean(), periods[(periods > 3) & (periods < np.ptp(steps))]
        # For each signal, its column; -1 for those of the time.
        self.owners = np.append(self.encoding.owners, np.full(bool(clock) + 2 * len(self._periods), -1))

    def of(self, cells: Floats, at: Floats, picked: Ints | None = None) -> Floats:
        """All signals or the picked ones, for rows at these steps."""
        picked = np.arange(len(self.owners)) if picked is None else picked
        columns = np.unique(np.append(self.owners[picked], 0).clip(0))
        parts = [self.encoding.select(columns).encode(cells[:, columns])]
        known = np.isin(self.owners, [-1, *columns])
        if self.clock:
            angles = at[:, None] * (2 * np.pi / self._periods)
            parts += [(at - self._middle)[:, None], np.sin(angles), np.cos(angles)]
        return np.hstack(parts)[:, np.cumsum(known)[picked] - 1]


class Surroundings:
    """The rows that may be a cell's neighbours. Each column's series is drawn out of them on first need."""

    def __init__(self, cells: Floats, places: Places, signals: Signals, keys: Ints) -> None:
        """`keys` are the columns that give the places."""
        self.cells, self.signals, self.keys, self._series = cells, signals, keys, dict[int, Series]()

        def gather(rows: Ints, at: Floats) -> NDArray[np.float32]:
            found = np.empty((len(rows), len(signals.owners)), np.float32)
            for part in row_blocks(len(rows), 2**20 // len(signals.owners) + 1):
                found[part] = signals.of(cells[rows[part]], at[part])
            return found

        self.panel = Panel(places, signals.clock, gather)

    def series(self, column: int) -> Series:
        if column not in self._series:
            values = self.signals.encoding.select([column]).scaled(self.cells[self.panel.rows, column, None])
            self._series[column] = Series(self.panel, values[:, 0] - self.centre(column))
        return self._series[column]

    def centre(self, column: int) -> float:
        """What is taken off a scaled number."""
        encoding = self.signals.encoding
        assert encoding.centre is not None
        return 0.0 if encoding.label_counts[column] else float(encoding.centre[encoding.starts[column]])

    def likest(self, column: int, count: int) -> Ints:
        """The signals that move most with a numeric column, from row to row or over the whole panel."""
        others = np.flatnonzero(self.signals.owners != column)
        if len(others) <= count:
            return others
        own = self.signals.encoding.starts[column]
        # As float32, the last bits that BLAS varies are gone.
        likeness = (
            np.square([part[:, own] @ part for part in self._directions]).sum(axis=0).astype(np.float32)
        )
        return np.sort(others[np.argsort(-likeness[others], kind="stable")[:count]])

    @cached_property
    def _directions(self) -> tuple[Floats, ...]:
        levels = np.nan_to_num(self.panel.signals[:_COMPARED_ROWS].astype(np.float64))
        changes = np.diff(levels, axis=0)[~np.isin(np.arange(1, len(levels)), self.panel.starts)]
        parts = (changes, levels - levels.mean(axis=0))
        return tuple(part / (np.linalg.norm(part, axis=0) + 1e-30) for part in parts)


class Context(NamedTuple):
    surroundings: Surroundings
    cells: Floats  # of the rows themselves
    spots: Spots

    def take(self, rows: slice) -> "Context":
        return Context(self.surroundings, self.cells[rows], self.spots.take(rows))


def related_rows(contexts: Sequence[Context], copies: Ints, gaps: Mask) -> list[tuple[Ints, Mask]]:
    """Units of rows that are left out together, for an error like that of true gaps, and their columns.

    A row goes with its copies, and in a series with as many rows as a gap is long. Where entities lack a
    column altogether, it is learnt with whole entities left out.
    """
    units, lacking = copies, np.zeros(gaps.shape[1], bool)
    if not contexts:
        return [(units, ~lacking)]
    (surroundings, _, spots), lengths = contexts[0], [1.0]
    for column in np.setdiff1d(np.flatnonzero(gaps.any(axis=0)), surroundings.keys):
        rows = np.flatnonzero(gaps[:, column] & (spots.entities >= 0))[:_COMPARED_ROWS]
        near = surroundings.series(column).around(spots.take(rows))
        lacking[column] = (near.counts == 0).sum() > _LACKING * max(len(rows), 1)
        spans = near.distances.sum(axis=1)
        lengths += [np.median(spans[spans < np.inf]) - 1] if (spans < np.inf).any() else []
    apart = -1 - copies  # for rows without a place
    length = min(float(np.median(lengths[1:] or lengths)), len(surroundings.panel.rows) / 40)
    if surroundings.panel.past_only:  # the rows to fill follow all that is learnt from
        ranks = np.searchsorted(np.sort(spots.at), spots.at)
        units = np.where(np.isnan(spots.at), apart, ranks * _PERIODS // len(ranks))
    elif length > 2:
        stretches = np.nan_to_num(spots.at).clip(0) // length
        stretches = spots.entities * (int(stretches.max()) + 1) + stretches.astype(np.int64)
        units = np.where((spots.entities >= 0) & ~np.isnan(spots.at), stretches, apart)
    return [(units, ~lacking), (np.where(spots.entities >= 0, spots.entities, apart), lacking)]

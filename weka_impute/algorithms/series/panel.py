"""A table's rows by entity and time, and the weights that a cell gives its neighbours there."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weka_impute.algorithms.series.keys import Places, order_rows
from weka_impute.table import Floats, Ints

# A cell's level says how far its neighbours are: in steps of time, or else by how few rows its entity has.
_DISTANCES = np.array([1.2, 1.8, 3, 6, 14, 40, 120])
_COUNTS = np.array([2, 4, 12])
ALONE = len(_DISTANCES) + 1  # the level of a cell whose entity has no value in the column
_SOUGHT = 32  # steps on either side of a guessed time, for a free one
TINY = 1e-6  # steps


class Clock(NamedTuple):
    """Turns times into steps."""

    origin: float
    step: float  # the usual time from one row of an entity to its next
    is_dated: bool
    past_only: bool

    @classmethod
    def of(cls, places: Places, is_dated: bool, past_only: bool) -> "Clock | None":
        order = order_rows(places)
        if places.times is None or not len(order):
            return None
        steps = np.diff(places.times[order] / 2)[np.diff(places.entities[order]) == 0]
        step = 2 * float(np.quantile(steps[steps > 0], 0.5, method="lower")) if steps.any() else 1.0
        return cls(float(places.times[order[0]]), step, is_dated, past_only)

    def steps(self, times: Floats) -> Floats:
        return ((times / 2 - self.origin / 2) / (self.step / 2)).clip(-1e9, 1e9)


class Spots(NamedTuple):
    """Where some cells lie in a panel."""

    entities: Ints  # -1 where the entity is unknown or has no row
    at: Floats  # in steps
    hidden: Floats  # how far before and after each cell its series is hidden; 0 for a true gap

    def take(self, rows: Ints | slice) -> "Spots":
        return Spots(self.entities[rows], self.at[rows], self.hidden[rows])


class Variogram(NamedTuple):
    """Values a lag apart have the covariance exp(-(lag / reach) ** power), and noise of their own."""

    power: float = 1.0  # 1 follows straight lines, and towards 2 curves and trends
    reach: float = 30.0  # in steps; beyond it a series falls back to its entity's mean
    nugget: float = 0.3  # the noise, over the change in one step
    shrinkage: float = 1.0  # the rows' worth by which an entity's mean is pulled to that of all


class Panel:
    """`signals(rows, steps)` gives what else is known of the table's rows, centred and with gaps."""

    def __init__(
        self, places: Places, clock: Clock | None, signals: Callable[[Ints, Floats], NDArray[np.float32]]
    ):
        from weka_impute.algorithms.series import series_kernels

        self.clock, self.rows = clock, order_rows(places)
        self.past_only = bool(clock and clock.past_only)
        entities = places.entities[self.rows]
        self.starts = np.append(np.flatnonzero(np.diff(entities, prepend=-np.inf)), len(entities))
        self.entities = entities[self.starts[:-1]]
        # Without a time, a row's number stands in, so that a cell can be hidden from itself.
        self.times: Floats = (
            self.rows.astype(np.float64)
            if clock is None or places.times is None
            else clock.steps(places.times[self.rows])
        )
        self.signals = signals(self.rows, self.times)
        self.means = np.empty((len(self.entities), self.signals.shape[1]), np.float32)
        series_kernels.bridge(self.signals, self.times, self.starts, bool(clock), self.past_only, self.means)

    def numbers(self, entities: Floats) -> Ints:
        """Their positions in this panel, or -1."""
        found = np.searchsorted(self.entities, entities)
        return np.where(np.append(self.entities, np.nan)[found] == entities, found, -1)

    def locate(self, places: Places, rows: Ints | None = None) -> Spots:
        """Of new rows, or of these rows of the panel's own table, which are then hidden from themselves."""
        at: Floats = (
            np.full(len(places.entities), np.nan) if rows is None or self.clock else rows.astype(np.float64)
        )
        if self.clock and places.times is not None:
            at = self.clock.steps(places.times)
        return Spots(self.numbers(places.entities), at, np.full((len(at), 2), 0.0 if rows is None else TINY))

    def free_times(self, entities: Ints, times: Floats) -> Floats:
        """The nearest times of the panel's grid, if it has one, at which these entities have no row."""
        assert self.clock
        grid, taken = self._slots
        if not len(grid):
            return times
        at = self.clock.steps(times)
        slots = (np.searchsorted(grid, at)[:, None] + np.arange(-_SOUGHT, _SOUGHT)).clip(0, len(grid) - 1)
        is_free = ~np.isin(entities[:, None] * len(grid) + slots, taken) & (entities[:, None] >= 0)
        best = np.where(is_free, np.abs(grid[slots] - at[:, None]), np.inf).argmin(axis=1)
        free = grid[slots[np.arange(len(at)), best]] * self.clock.step + self.clock.origin
        return np.where(is_free.any(axis=1), free, times)

    @cached_property
    def _slots(self) -> tuple[Floats, Ints]:
        """The times that entities share, if they have most of them and none twice; and those taken."""
        grid = np.unique(self.times)
        if not (grid % 1).any() and np.ptp(grid) < 2 * len(self.times):
            grid = np.arange(grid[0], grid[-1] + 1)
        owners = np.repeat(np.arange(len(self.entities)), np.diff(self.starts))
        taken = owners * len(grid) + np.searchsorted(grid, self.times)
        is_full = len(taken) > len(grid) * len(self.entities) / 2 and np.diff(taken).all()
        return grid[: len(grid) * is_full], taken


class Series:
    """One column's observed cells in a panel."""

    def __init__(self, panel: Panel, values: Floats) -> None:
        """`values` are those of the panel's rows: centred numbers, or label codes."""
        from weka_impute.algorithms.series.series_kernels import STRIDE

        self.panel, self.rows = panel, np.flatnonzero(~np.isnan(values)).astype(np.int32)
        self.times, self.values = panel.times[self.rows], values[self.rows]
        self.starts = np.searchsorted(self.rows, panel.starts)
        sums = np.append(0, np.cumsum(self.values))
        self.means = np.diff(sums[self.starts]) / np.maximum(np.diff(self.starts), 1)  # of each entity
        self.arrays = (self.times, self.values, sums[::STRIDE].copy(), self.starts)

    def around(self, spots: Spots) -> "Neighbours":
        from weka_impute.algorithms.series import series_kernels

        spans = np.empty((len(spots.at), 4), np.int64)
        series_kernels.find_spans(self.arrays, *spots, self.panel.past_only, spans)
        return Neighbours(self, spots, spans)


@dataclass(frozen=True, eq=False)
class Neighbours:
    """The entries of a series that some cells may use, and their kriging weights."""

    series: Series
    spots: Spots
    spans: Ints  # `series_kernels` describes them
    variogram: Variogram = Variogram()  # noqa: RUF009

    def weighed(self, variogram: Variogram) -> "Neighbours":
        return replace(self, variogram=variogram)

    def take(self, cells: Ints) -> "Neighbours":
        return replace(self, spots=self.spots.take(cells), spans=self.spans[cells])

    @cached_property
    def counts(self) -> Ints:
        first, low, high, last = self.spans.T
        return low - first + last - high

    @cached_property
    def distances(self) -> Floats:
        """To the nearest entry before and after each cell, in steps; infinite where there is none."""
        (first, low, high, last), at = self.spans.T, self.spots.at
        if not self.series.panel.clock or not len(self.series.times):
            return np.repeat(np.where(self.counts > 0, 0, np.inf)[:, None], 2, axis=1)
        before, after = (self.series.times.take(entries, mode="clip") for entries in (low - 1, high))
        found = np.column_stack(
            [np.where(low > first, at - before, np.inf), np.where(last > high, after - at, np.inf)]
        )
        return np.where(np.isnan(found), np.inf, found)

    @cached_property
    def adjacent(self) -> Floats:
        """The values of those two entries; NaN where there is none."""
        if not self.series.panel.clock or not len(self.series.times):
            return np.full(self.distances.shape, np.nan)
        values = self.series.values.take(self.spans[:, 1:3] - np.array([1, 0]), mode="clip")
        return np.where(self.distances < np.inf, values, np.nan)

    @cached_property
    def remoteness(self) -> Floats:
        """What the error of a random walk's interpolation grows with; 1 between two adjacent rows."""
        return np.asarray(2 / ((1 / np.maximum(self.distances, TINY)).sum(axis=1) + 1e-9))

    @cached_property
    def levels(self) -> Ints:
        if self.series.panel.clock:
            return np.where(self.counts > 0, np.searchsorted(_DISTANCES, self.remoteness), ALONE)
        return np.where(self.counts > 0, len(_COUNTS) - np.searchsorted(_COUNTS, self.counts, "right"), ALONE)

    @cached_property
    def anchors(self) -> tuple[Ints, Floats]:
        """The nearest entries, and their weights."""
        from weka_impute.algorithms.series import series_kernels

        shape = (len(self.spans), 2 * series_kernels.SIDE if self.series.panel.clock else 0)
        anchors, weights = np.full(shape, -1), np.zeros(shape)
        if self.series.panel.clock:
            shape_of = tuple(map(float, self.variogram[:3]))
            series_kernels.krige(self.series.times, self.spots.at, self.spans, shape_of, anchors, weights)
        return anchors, weights

    @cached_property
    def _smoothed(self) -> Floats:
        from weka_impute.algorithms.series import series_kernels

        out = np.empty((len(self.spans), 4))
        series_kernels.smooth(self.series.arrays, self.spans, *self.anchors, out)
        return out

    @cached_property
    def pulls(self) -> Floats:
        """The weight of the entity's mean."""
        return np.asarray(
            self._smoothed[:, 1] * self.counts / (self.counts + self.variogram.shrinkage + 1e-9)
        )

    @cached_property
    def entity_means(self) -> Floats:
        """For features. A long entity's mean is the same in all its cells, if little of it is hidden.

        A mean without the cell falls as the cell rises, and a model that knows the entity would read it off.
        """
        from weka_impute.algorithms.series.series_kernels import SHORT

        _, low, high, _ = self.spans.T
        is_steady = (self.counts > SHORT) & (high - low <= self.counts / SHORT)
        means = self._smoothed[:, 2].copy()
        means[is_steady] = self.series.means[self.spots.entities[is_steady]]
        return means

    @property
    def summaries(self) -> Floats:
        """For features: the estimate, and how far two means and the adjacent entries lie from it."""
        estimates = self._smoothed[:, :1] + (self.pulls * self.entity_means)[:, None]
        means = np.where(self.counts > 0, [self.entity_means, self._smoothed[:, 3]], np.nan).T
        return np.hstack([estimates, means - estimates, self.adjacent - estimates])

    @cached_property
    def estimates(self) -> Floats:
        return self._smoothed[:, 0] + self.pulls * self._smoothed[:, 2]

    @property
    def smoother(self) -> tuple[Ints, Ints, Ints, Floats, Floats]:
        return self.spots.entities, self.spans, *self.anchors, self.pulls

    def votes(self, shares: Floats) -> Floats:
        """Each label's probability, given the labels' shares in the whole table."""
        from weka_impute.algorithms.series import series_kernels

        scores = (self._smoothed[:, 1] - self.pulls)[:, None] * shares
        series_kernels.vote(self.series.values, self.spans, *self.anchors, self.pulls, scores)
        scores = np.maximum(scores, 0)
        return np.asarray(scores / scores.sum(axis=1, keepdims=True))

    def changes(self, related: Ints, signals: Floats) -> Floats:
        """How far other signals lie, in the cells' own rows, from what the same weights make of them."""
        from weka_impute.algorithms.series import series_kernels

        panel, changes = self.series.panel, np.array(signals, np.float64, order="C")
        series_kernels.subtract(
            (panel.signals, panel.means), self.series.rows, related, self.smoother, changes
        )
        return changes

"""What happened at the same moment of other seasons, and in other entities."""

from dataclasses import dataclass

import numpy as np

from weka_impute.algorithms.series.context import YEAR
from weka_impute.algorithms.series.panel import Neighbours, Series
from weka_impute.table import DAY, Floats, Ints

_LONG_SERIES, _MOST_STEPS = 100, 4096
_MOST_COMPARED = 500  # entities


@dataclass(frozen=True, eq=False)
class Echo:
    """Applies a cell's weights elsewhere. Where they miss there, they are likely to miss here."""

    size: int  # the number of places

    def misses(self, near: Neighbours) -> Floats:
        """The mean miss in the nearest place, in the nearest four, and in all; NaN if none has a value."""
        from weka_impute.algorithms.series import series_kernels

        out, series = np.full((len(near.spans), 3), np.nan), near.series
        if not len(series.times):
            return out
        others, lags = np.broadcast_arrays(*self._sources(near))
        sources = (
            np.array(others, np.int64, order="C"),
            np.array(lags, np.float64, order="C"),
            near.entity_means,
        )
        series_kernels.echo(series.arrays, near.spots.at, near.smoother, sources, series.panel.past_only, out)
        return out

    def _sources(self, near: Neighbours) -> tuple[Ints, Floats]:
        """For each cell and place, the entity and the lag."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Peers(Echo):
    entities: Floats
    peers: Ints  # for each of them, the others that are most like it

    def _sources(self, near: Neighbours) -> tuple[Ints, Floats]:
        panel = near.series.panel
        numbers = panel.numbers(self.entities)
        known = np.full(len(panel.entities) + 1, -1)
        known[numbers[numbers >= 0]] = np.flatnonzero(numbers >= 0)
        own = known[near.spots.entities]
        return np.where(own[:, None] >= 0, numbers[self.peers[own]], -1), np.zeros(1)


@dataclass(frozen=True, eq=False)
class Season(Echo):
    period: float  # in steps
    calendar: int = 0  # for years: 1 for the same date, 7 for the same weekday

    def _sources(self, near: Neighbours) -> tuple[Ints, Floats]:
        clock, at, (anchors, _) = near.series.panel.clock, np.nan_to_num(near.spots.at), near.anchors
        assert clock
        times = np.where(anchors >= 0, near.series.times.take(anchors, mode="clip"), at[:, None])
        # The moved anchors must clear the cell itself.
        first = np.floor(
            (times.max(axis=1, initial=-np.inf).clip(at) - times.min(axis=1).clip(None, at)) / self.period
        )
        places = np.arange(self.size)
        signs, cycles = (-1, places) if clock.past_only else (places % 2 * 2 - 1, places // 2)
        cycles = signs * (first[:, None] + 1 + cycles)
        if not self.calendar:
            return near.spots.entities[:, None], cycles * self.period
        months = (
            (at * clock.step + clock.origin)
            .clip(-1e15, 1e15)
            .astype("datetime64[ms]")
            .astype("datetime64[M]")
        )
        moved = months[:, None] + (12 * cycles.clip(-1e4, 1e4)).astype("timedelta64[M]")
        days = (moved.astype("datetime64[D]") - months.astype("datetime64[D]")[:, None]).astype(np.float64)
        return near.spots.entities[:, None], np.round(days / self.calendar) * self.calendar * DAY / clock.step


def find_echoes(series: Series, size: int) -> list[Echo]:
    """Those that the panel allows. Whether one tells anything is for the caller to see."""
    clock, lengths = series.panel.clock, np.diff(series.starts)
    if clock is None or not len(series.times):
        return []
    longest = slice(*series.starts[lengths.argmax() :][:2])
    extent = np.ptp(series.times[longest])
    seasons = []
    if clock.is_dated:
        seasons = [Season(size, length / clock.step) for length in (DAY, 7 * DAY)]
        seasons += [
            Season(2 * size, YEAR / clock.step, days) for days in ((1, 7) if clock.step < 7 * DAY else (1,))
        ]
    period = _strongest_period(series.times[longest], series.values[longest])
    if period and all(abs(period / season.period - 1) > 0.03 for season in seasons):
        seasons.append(Season(size, period))
    echoes: list[Echo] = [season for season in seasons if 1.9 < season.period < extent]
    if len(lengths) > 1:
        size = min(size * 4 // 3, len(lengths) - 1)
        echoes.append(Peers(size, series.panel.entities, _likest(series, size)))
    return echoes


def _strongest_period(times: Floats, values: Floats) -> float | None:
    """That of a peak which stands out in the periodogram, as a whole number of steps if it can be."""
    steps = np.arange(times[0], min(times[-1], times[0] + _MOST_STEPS) + 0.5)
    if len(steps) < 24:
        return None
    padding = 8
    changes = np.diff(np.interp(steps, times, values))
    power = np.square(np.abs(np.fft.rfft(changes - changes.mean(), padding * len(changes))))
    bands = np.array_split(power, max(1, len(changes) // 64))
    ratios = np.concatenate([band / (np.median(band) + 1e-300) for band in bands])
    ratios[: 2 * padding] = 0
    stands_out = ratios > 1.5 * (np.log(len(changes)) + 3)
    if not stands_out.any():
        return None
    # Of a peak and its overtones, the one that moves the values most.
    period = (
        padding * len(changes) / np.where(stands_out, power / np.arange(1, len(power) + 1) ** 2, 0).argmax()
    )
    whole = [
        round(period * m)
        for m in (1, 2, 3, 4)
        if abs(round(period * m) / (period * m) - 1) < 0.3 / len(changes) * period + 0.004
    ]
    return float(whole[0] if whole else period)


def _likest(series: Series, size: int) -> Ints:
    """For each entity, those whose changes are most like its own; in short series, those at its level."""
    lengths = np.diff(series.starts)
    count = len(lengths)
    if count <= _MOST_COMPARED and np.median(lengths) >= _LONG_SERIES:
        steps = series.times.min() + np.arange(min(np.ptp(series.times), _MOST_STEPS // 2) + 1)
        changes = np.zeros((count, len(steps) - 1))
        for entity in np.flatnonzero(lengths):
            own = slice(*series.starts[entity : entity + 2])
            changes[entity] = np.diff(np.interp(steps, series.times[own], series.values[own]))
        changes /= np.sqrt(np.square(changes).sum(axis=1, keepdims=True)) + 1e-300
        unlike = -(changes @ changes.T).astype(np.float32)  # without the last bits, which BLAS varies
        np.fill_diagonal(unlike, np.inf)
        return np.argsort(unlike, axis=1, kind="stable")[:, :size]
    order = np.argsort(series.means, kind="stable")
    ranks = np.argsort(order)[:, None]
    window = (ranks - size // 2).clip(0, count - size - 1) + np.arange(size + 1)
    nearest = np.argsort(np.abs(window - ranks), axis=1, kind="stable")[:, 1:]
    return order[np.take_along_axis(window, nearest, axis=1)]

"""Walks along series.

A series is (times, values, sums, starts): the observed cells of one column, by entity and then by time, their
running sums, and where each entity starts. A cell's span is (first, low, high, last): it may use the entries
from `first` to `last`, but for those from `low` to `high`, and its own time lies at `low`.
"""

from typing import Any

import numpy as np

from weka_impute.learners.compiled import kernel

Array = Any
SIDE = 4  # anchors on either side of a cell
SHORT = 24  # a mean of so few entries is taken of the same rows in every column
STRIDE = 8  # entries from one running sum to the next
_LAGS = 64  # whole steps whose covariance is worked out once
_NEAR = 0.51  # steps


@kernel(_nrt=False, forceinline=True)
def _after(times: Array, low: int, high: int, time: float) -> int:
    """The first entry that is later than `time`."""
    while low < high:
        middle = (low + high) // 2
        if times[middle] <= time:
            low = middle + 1
        else:
            high = middle
    return low


@kernel(_nrt=False)
def _sum(values: Array, sums: Array, start: int, stop: int) -> float:
    total = sums[stop // STRIDE] - sums[start // STRIDE]
    for at in range(stop - stop % STRIDE, stop):
        total += values[at]
    for at in range(start - start % STRIDE, start):
        total -= values[at]
    return total


@kernel(_nrt=False, forceinline=True)
def _mean(values: Array, sums: Array, first: int, low: int, high: int, last: int) -> float:
    count = low - first + last - high
    if count > SHORT:
        return (_sum(values, sums, first, low) + _sum(values, sums, high, last)) / count
    total = 0.0
    for at in range(count):
        total += values[first + at if first + at < low else high + first + at - low]
    return total / max(count, 1)


@kernel(_nrt=False)
def find_spans(series: Any, entities: Array, at: Array, hidden: Array, past_only: bool, spans: Array) -> None:
    """`hidden[i]` is how far before and after the cell's time the series is hidden, ends excluded."""
    times, _, _, starts = series
    for cell in range(len(at)):
        first = low = high = last = 0
        if entities[cell] >= 0 and (at[cell] == at[cell] or not past_only):
            first, last = starts[entities[cell]], starts[entities[cell] + 1]
            low = high = _after(times, first, last, at[cell] - hidden[cell, 0])
            if hidden[cell, 1] > 0:
                high = _after(times, low, last, np.nextafter(at[cell] + hidden[cell, 1], -np.inf))
            if past_only:
                first, high, last = max(first, low - SHORT), low, low
        spans[cell, 0], spans[cell, 1], spans[cell, 2], spans[cell, 3] = first, low, high, last


@kernel(_nrt=False, forceinline=True)
def _covariance(lag: float, power: float, reach: float, known: Array) -> float:
    whole = int(min(lag, _LAGS) + 0.5)
    return known[whole] if whole < _LAGS and abs(lag - whole) < 1e-6 else np.exp(-((lag / reach) ** power))


@kernel
def krige(times: Array, at: Array, spans: Array, variogram: Any, anchors: Array, weights: Array) -> None:
    """Simple kriging weights of the nearest entries. `anchors` ends in -1 where there are fewer."""
    power, reach, nugget = variogram
    known = np.exp(-((np.arange(_LAGS) / reach) ** power))
    noise = max(nugget * (1 - known[1]), 1e-11)
    factor = np.empty((2 * SIDE, 2 * SIDE))
    for cell in range(len(at)):
        first, low, high, last = spans[cell, 0], spans[cell, 1], spans[cell, 2], spans[cell, 3]
        before = min(low - first, SIDE + (SIDE // 2) * (last == high))
        after = min(last - high, SIDE + (SIDE // 2) * (low == first))
        size = before + after if at[cell] == at[cell] else 0
        mine, solved = anchors[cell], weights[cell]
        for row in range(size):
            mine[row] = low - before + row if row < before else high + row - before
            rest = _covariance(abs(times[mine[row]] - at[cell]), power, reach, known)
            for column in range(row + 1):
                term = _covariance(times[mine[row]] - times[mine[column]], power, reach, known)
                for other in range(column):
                    term -= factor[row, other] * factor[column, other]
                if column < row:
                    factor[row, column] = term * factor[column, column]
                    rest -= factor[row, column] * solved[column]
                else:
                    factor[row, row] = 1 / np.sqrt(max(term + noise, noise))
            solved[row] = rest * factor[row, row]
        for row in range(size - 1, -1, -1):
            for other in range(row + 1, size):
                solved[row] -= factor[other, row] * solved[other]
            solved[row] *= factor[row, row]


@kernel(_nrt=False)
def smooth(series: Any, spans: Array, anchors: Array, weights: Array, out: Array) -> None:
    """For each cell: the anchors' weighted sum, the weight they leave, the entity's mean, and a local one."""
    _, values, sums, _ = series
    for cell in range(len(spans)):
        total, left = 0.0, 1.0
        for place in range(anchors.shape[1]):
            if anchors[cell, place] >= 0:
                total += weights[cell, place] * values[anchors[cell, place]]
                left -= weights[cell, place]
        first, low, high, last = spans[cell, 0], spans[cell, 1], spans[cell, 2], spans[cell, 3]
        out[cell, 0], out[cell, 1], out[cell, 2] = total, left, _mean(values, sums, first, low, high, last)
        out[cell, 3] = _mean(
            values, sums, max(first, low - SHORT // 2), low, high, min(last, high + SHORT // 2)
        )


@kernel(_nrt=False)
def vote(values: Array, spans: Array, anchors: Array, weights: Array, pulls: Array, scores: Array) -> None:
    """Add the anchors' weights to their labels, and share each cell's pull among its entity's rows."""
    for cell in range(len(spans)):
        for place in range(anchors.shape[1]):
            if anchors[cell, place] >= 0:
                scores[cell, int(values[anchors[cell, place]])] += weights[cell, place]
        first, low, high, last = spans[cell, 0], spans[cell, 1], spans[cell, 2], spans[cell, 3]
        first, last = max(first, low - 4 * SHORT), min(last, high + 4 * SHORT)
        for at in range(low - first + last - high):
            entry = first + at if first + at < low else high + first + at - low
            scores[cell, int(values[entry])] += pulls[cell] / (low - first + last - high)


@kernel(_nrt=False)
def subtract(panel: Any, rows: Array, related: Array, smoother: Any, changes: Array) -> None:
    """Take from other signals what the weights of a series make of them. Its entries lie in these `rows`."""
    signals, means = panel
    entities, spans, anchors, weights, pulls = smoother
    for cell in range(len(spans)):
        out = changes[cell]
        for place in range(anchors.shape[1]):
            if anchors[cell, place] >= 0:
                row, weight = signals[rows[anchors[cell, place]]], weights[cell, place]
                for at in range(len(related)):
                    out[at] -= weight * row[related[at]]
        first, low, high, last = spans[cell, 0], spans[cell, 1], spans[cell, 2], spans[cell, 3]
        count = low - first + last - high
        for other in range(count if count <= SHORT else 1):
            entry = first + other if first + other < low else high + first + other - low
            row = signals[rows[entry]] if count <= SHORT else means[entities[cell]]
            for at in range(len(related)):
                out[at] -= pulls[cell] * row[related[at]] / (count if count <= SHORT else 1)


@kernel(_nrt=False, forceinline=True)
def _interpolate(times: Array, values: Array, start: int, stop: int, near: int, time: float) -> float:
    """The series at a time that is close to entry `near`; NaN beyond its ends."""
    at = int(min(max(near + time - times[near], start), stop - 1))
    while at + 1 < stop and times[at + 1] <= time:
        at += 1
    while at > start and times[at] > time:
        at -= 1
    if times[at] >= time or at + 1 == stop:
        return values[at] if abs(times[at] - time) <= _NEAR else np.nan
    return values[at] + (values[at + 1] - values[at]) * (time - times[at]) / (times[at + 1] - times[at])


@kernel(_nrt=False)
def echo(series: Any, at: Array, smoother: Any, sources: Any, past_only: bool, out: Array) -> None:
    """By how much the same weights miss in other entities, or some lag away.

    `out[i, k]` is the mean miss in the first `4 ** k` sources that have a value at the time, or in all.
    """
    times, values, sums, starts = series
    entities, spans, anchors, weights, _ = smoother
    others, lags, own_means = sources
    for cell in range(len(at)):
        total, count = 0.0, 0
        for source in range(others.shape[1] if anchors[cell, 0] >= 0 else 0):
            other, lag = others[cell, source], lags[cell, source]
            if other < 0:
                continue
            start, stop = starts[other], starts[other + 1]
            mean = own_means[cell]  # an entity's level must leave no trace
            if other == entities[cell]:
                start, stop = (start, spans[cell, 1]) if lag < 0 else (spans[cell, 2], spans[cell, 3])
            else:
                stop = _after(times, start, stop, at[cell]) if past_only else stop
                mean = _mean(values, sums, max(start, stop - SHORT) if past_only else start, stop, stop, stop)
            near = min(_after(times, start, stop, at[cell] + lag - _NEAR), stop - 1)
            if near < start or abs(times[near] - at[cell] - lag) > _NEAR:
                continue
            miss = _interpolate(times, values, start, stop, near, at[cell] + lag) - mean
            for place in range(anchors.shape[1]):
                if anchors[cell, place] >= 0:
                    time = times[anchors[cell, place]] + lag
                    miss -= weights[cell, place] * (
                        _interpolate(times, values, start, stop, near, time) - mean
                    )
            if miss == miss:
                total, count = total + miss, count + 1
                for size in range(out.shape[1]):
                    if count <= 4**size or size == out.shape[1] - 1:
                        out[cell, size] = total / count


@kernel
def bridge(
    signals: Array, times: Array, starts: Array, is_timed: bool, past_only: bool, means: Array
) -> None:
    """Fill each signal's gaps from its own entity: along a line, with its last value, or with its mean."""
    width = signals.shape[1]
    latest, counts, totals = np.empty(width, np.int64), np.empty(width), np.empty(width)
    for entity in range(len(starts) - 1):
        start, stop = starts[entity], starts[entity + 1]
        latest[:], counts[:], totals[:] = -1, 0, 0
        for row in range(start, stop):
            for at in range(width):
                value, previous = signals[row, at], latest[at]
                if value != value:
                    if is_timed and previous >= 0:
                        signals[row, at] = signals[previous, at]
                    continue
                if is_timed and not past_only:
                    origin = value if previous < 0 else signals[previous, at]
                    length = max(times[row] - times[max(previous, start)], 1e-9)
                    for gap in range(max(previous + 1, start), row):
                        signals[gap, at] = value + (origin - value) * (times[row] - times[gap]) / length
                latest[at], counts[at], totals[at] = row, counts[at] + 1, totals[at] + value
        for at in range(width):
            means[entity, at] = totals[at] / counts[at]
        for row in range(start, start if is_timed else stop):
            for at in range(width):
                if signals[row, at] != signals[row, at]:
                    signals[row, at] = means[entity, at]

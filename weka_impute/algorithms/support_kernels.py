"""Reads the grid of a column from its different values, in order, and their counts."""

import numpy as np

from weka_impute.learners.compiled import kernel
from weka_impute.table import Floats, Ints

_ODD = 0.02  # the share of cells that may lie off the grid
_MOST_DECIMALS = 12


@kernel
def run_lengths(ordered: Floats) -> tuple[Floats, Ints]:
    """The different finite values, and how often each occurs."""
    distinct, counts, size = np.empty(len(ordered)), np.zeros(len(ordered), np.int64), 0
    for value in ordered:
        if abs(value) < np.inf:
            size += size == 0 or value != distinct[size - 1]
            distinct[size - 1] = value + 0.0
            counts[size - 1] += 1
    return distinct[:size], counts[:size]


@kernel
def spikes(distinct: Floats, counts: Ints) -> tuple[int, int, int, int]:
    """The cells in all, those that are zero, those of the commonest other value, and those that are alone."""
    total = zeros = commonest = lone = 0
    for at in range(len(counts)):
        total, lone = total + counts[at], lone + (counts[at] == 1)
        if distinct[at] == 0:
            zeros = counts[at]
        else:
            commonest = max(commonest, counts[at])
    return total, zeros, commonest, lone


@kernel
def _are_few(off: Floats, distinct: Floats, counts: Ints) -> bool:
    """Whether only a few cells, with few of the different values, are `off`. Zeros say nothing of a grid."""
    total = cells = values = 0.0
    for at in range(len(counts)):
        count = counts[at] if distinct[at] else 0
        total, cells, values = total + count, cells + off[at] * count, values + off[at]
    return cells <= max(_ODD * total, len(counts) >= 20) and values <= len(counts) / 4


@kernel
def is_single(distinct: Floats, noise: float) -> bool:
    """Whether the values have been through float32: they fit it, and some need nearly all its bits."""
    needs_bits = False
    for value in distinct:
        single = np.float64(np.float32(value))
        if not abs(single - value) <= noise * abs(value):
            return False
        if single != np.rint(single):
            needs_bits |= single / 2.0 ** np.floor(np.log2(abs(single))) * 2**15 % 1 != 0
    return needs_bits


@kernel
def decimals_of(distinct: Floats, counts: Ints, noise: float) -> int:
    """The fewest that nearly all cells need, or -1."""
    off, scale = np.empty(len(distinct)), 1.0
    for decimals in range(_MOST_DECIMALS + 1):
        if noise * abs(distinct[len(distinct) // 2]) * scale >= 0.05:
            break  # where the noise is as large as a step, every number fits
        for at in range(len(distinct)):
            units = min(abs(distinct[at]), 1e200) * scale
            # Differences of decimals carry the dust of their larger terms.
            off[at] = abs(units - np.rint(units)) > max(noise * units, 1e-9 * (units > 0.5))
        if _are_few(off, distinct, counts):
            return decimals
        scale *= 10
    return -1


@kernel
def multiple_of(distinct: Floats, counts: Ints, scale: float, steps: Floats) -> tuple[float, float]:
    """In units of 1 / `scale`: the largest step between the values that is no accident, and its offset.

    It is one of `steps`, which are in order, or the greatest common divisor of the differences.
    """
    size, commonest = len(distinct), len(distinct) // 2
    if not max(-distinct[0], distinct[-1]) * scale < 2.0**53:
        return 1.0, 0.0
    for at in range(size):
        if distinct[at] and counts[at] > 1 and (counts[at] >= counts[commonest] or not distinct[commonest]):
            commonest = at
    anchor, divisor = int(np.rint(distinct[commonest] * scale)), 0
    differences, off = np.empty(size, np.int64), np.empty(size)
    for at in range(size):
        rest = differences[at] = abs(int(np.rint(distinct[at] * scale)) - anchor)
        while rest:
            divisor, rest = rest, divisor % rest
    multiple = 1
    for at in range(len(steps) + (size > 10)):  # the differences of fewer values share a factor too easily
        step = int(steps[at]) if at < len(steps) else divisor
        if multiple < step <= differences[0] + differences[-1]:
            on_grid = 0
            for other in range(size):
                off[other] = differences[other] % step != 0
                on_grid += not off[other]
            is_sure = (on_grid - 1) * np.log(step / multiple) > np.log(1000)
            if is_sure and _are_few(off, distinct, counts):
                multiple = step
    return float(multiple), float(anchor % multiple)


@kernel
def digits_of(distinct: Floats, step: float, noise: float, most: int) -> int:
    """The significant digits of all values if many are thereby coarser than the grid's `step`, else 0."""
    digits, seen = 1, 0
    for value in distinct:
        if value:
            if not 1e-12 < abs(value) < 1e20:
                return 0
            units = abs(value) / 10.0 ** np.floor(np.log10(abs(value))) * 10.0 ** (digits - 1)
            while abs(units - np.rint(units)) > noise * units:
                digits, units = digits + 1, units * 10
            if digits > most:
                return 0
            seen += 1
    coarser = 0
    for value in distinct:
        coarser += value != 0 and 10.0 ** (np.floor(np.log10(abs(value))) + 1 - digits) > 1.5 * step
    return digits if seen >= 12 and coarser >= 8 else 0


@kernel
def shows_times(distinct: Floats, counts: Ints) -> bool:
    """Whether whole numbers spread over several hundreds, up to 2400, and skip 60 to 99 in each."""
    off, telling, hours, hour = np.empty(len(distinct)), 0, 0, -1.0
    for at in range(len(distinct)):
        off[at] = distinct[at] % 100 >= 60 or not 0 <= distinct[at] <= 2400
        if not off[at]:
            telling, hours = telling + (distinct[at] % 50 != 0), hours + (distinct[at] // 100 != hour)
            hour = distinct[at] // 100
    return telling >= 25 and hours >= 5 and _are_few(off, distinct, counts)

"""Scans of all pairs of columns, which leave a pair as soon as a few rows speak against it."""

import math

import numpy as np

from weka_impute.learners.compiled import kernel
from weka_impute.table import Floats, Ints, Mask

_REPEATS, _REPEATS_OF_MODE, _CONVINCING = 400, 48, 32


@kernel
def determined(values: Floats, bits: Ints, keys: Ints, modes: Floats) -> Mask:
    """For each key, a pair of columns, the columns that nearly always agree in rows that share it.

    `bits` is `values` seen as unsigned integers. Agreeing on a column's mode does not count for it.
    """
    width, count = values.shape
    found = np.zeros((len(keys), width), np.bool_)
    shift = 62
    while 1 << (64 - shift) < 2 * count:
        shift -= 1
    slots, owners = np.zeros(1 << (64 - shift), np.int32), np.full(1 << (64 - shift), -1, np.int32)
    these, those = np.empty(_REPEATS, np.int64), np.empty(_REPEATS, np.int64)
    mixer = np.uint64(0x9E3779B97F4A7C15)
    for key in range(len(keys)):
        a, b, repeats, of_mode = keys[key, 0], keys[key, 1], 0, 0
        for row in range(count):
            if values[a, row] != values[a, row] or values[b, row] != values[b, row]:
                continue
            mixed = (bits[a, row] ^ (bits[a, row] >> np.uint64(32))) * mixer + bits[b, row]
            slot = np.int64(((mixed ^ (mixed >> np.uint64(32))) * mixer) >> np.uint64(shift))
            while owners[slot] == key:
                other = slots[slot]
                if values[a, other] == values[a, row] and values[b, other] == values[b, row]:
                    these[repeats], those[repeats] = row, other
                    is_mode = values[a, row] == modes[a] and values[b, row] == modes[b]
                    of_mode += is_mode
                    repeats += not is_mode or of_mode <= _REPEATS_OF_MODE
                    break
                slot = (slot + 1) % len(slots)
            slots[slot], owners[slot] = row, key
            if repeats == _REPEATS or (repeats >= _REPEATS // 4 and of_mode > _REPEATS):
                break
        for column in range(width if repeats else 0):
            agreeing, telling, differing = 0, 0, 0
            for at in range(repeats):
                this, that = values[column, these[at]], values[column, those[at]]
                agreeing += this == that
                telling += this == that and this != modes[column]
                differing += abs(this - that) > 0
                if (
                    differing > 4 + min(0.12 * agreeing, 0.6 * telling)
                    or telling - 10 * differing == _CONVINCING
                ):
                    break
            close = differing <= 0.12 * agreeing and differing <= 0.4 * telling
            found[key, column] = close and telling > 0 and column != a and column != b
    return found


@kernel
def forced(
    values: Floats, columns: Ints, states: Floats, marks: Floats, shares: Floats, evidence: float
) -> Floats:
    """For each state of a column, the value that each other column nearly always has with it, or NaN.

    That value must be one of the other column's `marks`, whose `shares` tell what chance explains.
    """
    width, count = values.shape
    found = np.full((len(columns), width), np.nan)
    rows = np.empty(count + 1, np.int64)
    for state in range(len(columns)):
        size = 0
        for row in range(count):
            rows[size] = row
            size += values[columns[state], row] == states[state]
        for column in range(width):
            for mark in range(marks.shape[1]):
                value = marks[column, mark]
                if value != value:
                    break
                needed = evidence / -np.log(shares[column, mark])
                if size < needed or column == columns[state]:
                    continue
                agreeing, differing, rate = 0, 0, min(0.02, 0.05 * (1 - shares[column, mark]))
                for at in range(size):
                    agreeing += values[column, rows[at]] == value
                    differing += abs(values[column, rows[at]] - value) > 0
                    if differing > 2 + 1.5 * rate * agreeing:
                        break
                if agreeing >= needed and differing <= rate * agreeing:
                    found[state, column] = value
    return found


@kernel
def never_below(values: Floats, tried: Mask, are_dates: Mask, needed: float) -> Mask:
    """Of the pairs `tried`, those in which the first column is hardly ever below the second.

    Unless they are dates, normal differences with the same mean and spread must be negative `needed` times.
    """
    found = np.zeros(tried.shape, np.bool_)
    for high in range(len(values)):
        for low in range(len(values)):
            if tried[high, low]:
                above, below, count, total, squares = 0, 0, 0, 0.0, 0.0
                for row in range(values.shape[1]):
                    difference = values[high, row] - values[low, row]
                    above, below = above + (difference > 0), below + (difference < 0)
                    if difference >= 0:
                        count, total, squares = count + 1, total + difference, squares + difference**2
                    if below > 2 + 0.03 * above:
                        break
                if above >= 5 and below <= 0.025 * above:
                    spread = np.sqrt(2 * max(squares * count - total * total, 0))
                    expected = count * math.erfc(total / spread) / 2
                    found[high, low] = are_dates[high] or expected >= needed + 20 * below
    return found


@kernel
def in_runs(groups: Floats, levels: Floats, modes: Floats, orders: Ints, counts: Ints) -> Mask:
    """For each column of a few levels, the orders of the rows along which it seldom changes."""
    found = np.zeros((len(groups), len(orders)), np.bool_)
    for group in range(len(groups)):
        for order in range(len(orders)):
            before, changes, telling = np.nan, 0, 0
            allowed = levels[group] + 3 + 0.04 * counts[order]
            for at in range(counts[order]):
                value = groups[group, orders[order, at]]
                if value == value:
                    changes += abs(value - before) > 0
                    telling += value != modes[group]
                    before = value
                    if changes > allowed:
                        break
            found[group, order] = (
                0 < changes <= min(allowed, levels[group] - 1 + 0.15 * telling) and telling >= 5
            )
    return found

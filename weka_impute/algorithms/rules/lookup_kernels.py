"""The loops of lookups."""

import numpy as np

from weka_impute.learners.compiled import kernel
from weka_impute.table import Floats, Ints, Mask

_SCANNED = 256  # the keys tried for a row, once one of them fits


@kernel
def majorities(codes: Ints, values: Floats, keys: int) -> tuple[Floats, Ints, Ints]:
    """For each key: the value of more than half its rows, or NaN; the rows with that value; all its rows."""
    leaders = np.full(keys + 1, np.nan)
    agreeing, counts = np.zeros(keys + 1, np.int32), np.zeros(keys + 1, np.int32)
    for row in range(len(codes)):  # Boyer and Moore's vote
        key, value = codes[row], values[row]
        if key >= 0 and value == value:
            if counts[key] == 0:
                leaders[key] = value
            counts[key] += 1 if leaders[key] == value else -1
    for key in range(keys):
        counts[key] = 0
    for row in range(len(codes)):
        key, value = codes[row], values[row]
        if key >= 0 and value == value:
            counts[key] += 1
            agreeing[key] += leaders[key] == value
    for key in range(keys):
        if 2 * agreeing[key] <= counts[key]:
            leaders[key] = np.nan
    return leaders, agreeing, counts


@kernel
def _first_not_below(ordered: Floats, value: float, or_equal: bool) -> int:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle] < value or (or_equal and ordered[middle] == value):
            low = middle + 1
        else:
            high = middle
    return low


@kernel
def nearest_entries(
    known: Floats,
    guesses: Floats,
    all_weights: Floats,
    entries: Floats,
    ordered: Floats,
    orders: Ints,
    surprise: Floats,
    is_label: Mask,
) -> Ints:
    """For each row the likeliest entry that has its known cells, or -1.

    A weight is the cost of another label than the guess, or of a squared distance; it may be overwritten.
    The entries tried are those that share the row's rarest known cell, and those around each guess.
    """
    count, width = entries.shape
    chosen = np.full(len(known), -1)
    for row in range(len(known)):
        rarest, fewest, weights = -1, count + 1, all_weights[row]
        for at in range(width):
            if known[row, at] == known[row, at]:
                size = _first_not_below(ordered[at], known[row, at], True)
                size -= _first_not_below(ordered[at], known[row, at], False)
                weights[at] = np.log(count / max(size, 0.5))  # the cost of a key that lacks this column
                if size < fewest:
                    rarest, fewest = at, size
        least = np.inf
        for source in range(-1, width):
            if source < 0:
                by = max(rarest, 0)
                start = _first_not_below(ordered[by], known[row, by], False) if rarest >= 0 else 0
                stop = start + min(fewest, count if rarest >= 0 else min(count, _SCANNED))
            elif min(fewest, count) <= _SCANNED:
                break
            elif known[row, source] == known[row, source]:
                continue
            else:
                by, start = source, _first_not_below(ordered[source], guesses[row, source], False)
                start = max(start - (0 if is_label[by] else _SCANNED // 8), 0)
                stop = min(start + _SCANNED // 4, count)
            for step in range(start, stop):
                if step - start >= _SCANNED and (least < np.inf or step - start >= 16 * _SCANNED):
                    break
                entry = orders[by, step] if source >= 0 or rarest >= 0 else step
                cost = surprise[entry]
                if is_label[0] and entries[entry, 0] == guesses[row, 0]:
                    cost *= np.exp(-weights[0])  # a sure guess of a rare key is no surprise
                for at in range(width):
                    value = entries[entry, at]
                    if value != value:
                        cost += weights[at] if known[row, at] == known[row, at] else 1.0
                    elif known[row, at] == known[row, at]:
                        cost += 0.0 if value == known[row, at] else np.inf
                    elif is_label[at]:
                        cost += 0.0 if value == guesses[row, at] else weights[at]
                    else:
                        cost += weights[at] * (value - guesses[row, at]) ** 2
                    if cost >= least:
                        break
                if cost < least:
                    least, chosen[row] = cost, entry
    return chosen

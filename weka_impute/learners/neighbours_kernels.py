"""The nearest donors of one row after another, in memory that is linear in the donors."""

import numpy as np
from numpy import int32, uint64
from numpy.typing import NDArray

from weka_impute.learners.compiled import kernel
from weka_impute.table import Ints, Mask

Singles = NDArray[np.float32]

_TILE = 4096  # donors whose running sums stay in the fastest cache
_RUN = 32  # donors that are ruled out together
_INFINITY = 0x7F800000  # the bits of the largest distance


@kernel
def _measure(
    donors: Singles, row: Singles, unknown: Singles, ceilings: Singles, squared: bool, distances: Singles
) -> None:
    count = len(distances)
    for donor in range(count):
        distances[donor] = 0
    for start in range(0, count, _TILE):
        for column in range(len(row)):
            value, penalty, ceiling = row[column], unknown[column], ceilings[column]
            if np.isnan(value):
                continue
            for donor in range(uint64(start), uint64(min(start + _TILE, count))):
                term = abs(donors[column, donor] - value)
                term = term * term if squared else term
                term = ceiling if term > ceiling else term
                distances[donor] += penalty if np.isnan(term) else term


@kernel
def _bound(bits: Ints, size: int, minima: Ints) -> int:
    """A value that `size` of the distances do not exceed, and that not many more are below.

    The donors are dealt into groups; the nearest members of `size` groups are that many donors.
    """
    groups = len(minima)
    for group in range(groups):
        minima[group] = bits[group]
    for start in range(groups, len(bits), groups):
        for group in range(uint64(min(groups, len(bits) - start))):
            minima[group] = min(minima[group], bits[uint64(start) + group])
    low, high = 0, _INFINITY
    while low < high:
        middle, reached = (low + high) // 2, 0
        for group in range(groups):
            reached += minima[group] <= int32(middle)
        if reached < size:
            low = middle + 1
        else:
            high = middle
            if reached <= size + size // 8:
                break
    return high


@kernel
def _keep_nearest(distances: Singles, nearest: Ints, least: Singles, minima: Ints, keys: Ints) -> None:
    """The smallest distances in order, the earlier donor first on a tie. Few branches depend on the data."""
    # Floats that are not negative sort as their bits do.
    bits, size = distances.view(np.int32), len(least)
    limit, found, tied = int32(_bound(bits, size, minima)), 0, 0
    bound = limit
    for start in range(0, len(bits), _RUN):
        stop, any_near = min(start + _RUN, len(bits)), False
        for donor in range(uint64(start), uint64(stop)):
            any_near |= bits[donor] <= limit
        if any_near:
            for donor in range(start, stop):
                value = bits[uint64(donor)]
                keys[uint64(found)] = (value << 32) + donor
                found += value <= limit
                tied += value == bound
            limit = int32(bound - (tied >= size))
    for place in range(found):
        key, rank = keys[place], 0
        for other in range(found):
            rank += keys[other] < key
        if rank < size:
            nearest[rank], least[rank] = key & 0xFFFFFFFF, distances[key & 0xFFFFFFFF]


@kernel
def search(
    donors: Singles,
    rows: Singles,
    unknown: Singles,
    ceilings: Singles,
    squared: bool,
    selves: Ints,
    wanted: Mask,
    shortlist: int,
    nearest: Ints,
    least: Singles,
) -> None:
    """Fill a line of `nearest` and `least` for each wanted cell, from the donors that have its column.

    `donors` is columns by donors. `wanted` has a further column, which asks for donors of any kind. A donor's
    gap adds the row's `unknown` for that column to the distance, and a difference adds at most the column's
    ceiling. A row's entry in `selves` is a donor to leave out, or -1.
    """
    columns, count = donors.shape
    distances, masked = np.empty(count, np.float32), np.empty(count, np.float32)
    listed, listed_distances = np.empty(shortlist, np.int64), np.empty(shortlist, np.float32)
    minima, keys = np.empty(min(count, (shortlist // 32 + 1) * 64), np.int32), np.empty(count + 1, np.int64)
    line, size = 0, nearest.shape[1]
    for row in range(len(rows)):
        _measure(donors, rows[row], unknown[row], ceilings, squared, distances)
        if selves[row] >= 0:
            distances[selves[row]] = np.inf
        _keep_nearest(distances, listed, listed_distances, minima, keys)
        for column in range(columns + 1):
            if not wanted[row, column]:
                continue
            found = 0
            for place in range(shortlist):
                nearest[line, found], least[line, found] = listed[place], listed_distances[place]
                found += column == columns or not np.isnan(donors[column, listed[place]])
                if found == size:
                    break
            if found < size:
                for donor in range(count):
                    masked[donor] = np.inf if np.isnan(donors[column, donor]) else distances[donor]
                _keep_nearest(masked, nearest[line], least[line], minima, keys)
            line += 1

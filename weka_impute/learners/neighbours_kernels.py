"""The nearest donors of one row after another, in memory that is linear in the donors."""

import numpy as np
from numpy import uint64
from numpy.typing import NDArray

from weka_impute.learners.compiled import kernel
from weka_impute.table import Ints, Mask

Singles = NDArray[np.float32]

_TILE = 4096  # donors whose running sums stay in the fastest cache
_RUN = 32  # donors that are ruled out together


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
def _keep_nearest(distances: Singles, nearest: Ints, least: Singles) -> None:
    """The smallest finite distances in order, the earlier donor first on a tie. Spare places get infinity."""
    last = len(least) - 1
    for place in range(last + 1):
        nearest[place], least[place] = 0, np.inf
    used = 0
    for start in range(0, len(distances), _RUN):
        stop, worst, better = min(start + _RUN, len(distances)), least[last], 0
        for donor in range(uint64(start), uint64(stop)):
            better += distances[donor] < worst
        for donor in range(start, stop if better else start):
            distance = distances[donor]
            if distance < least[last]:
                place, used = uint64(used), min(used + 1, last)
                while place and least[place - uint64(1)] > distance:
                    nearest[place], least[place] = nearest[place - uint64(1)], least[place - uint64(1)]
                    place -= uint64(1)
                nearest[place], least[place] = donor, distance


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
    line, size = 0, nearest.shape[1]
    for row in range(len(rows)):
        _measure(donors, rows[row], unknown[row], ceilings, squared, distances)
        if selves[row] >= 0:
            distances[selves[row]] = np.inf
        _keep_nearest(distances, listed, listed_distances)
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
                _keep_nearest(masked, nearest[line], least[line])
            line += 1

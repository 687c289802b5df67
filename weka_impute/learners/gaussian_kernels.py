"""Row-by-row algebra of a multivariate normal. Rows are centred, and NaN is a gap.

A row is conditioned on the smaller of two blocks: the precision matrix at its gaps, or the covariance matrix
at its observed cells. `matrices` is (precision, covariance), and `side` says which of the two a row uses.
Rows are visited in `order`; neighbours there with the same gaps share one factorisation.
"""

import numpy as np
from numpy import uint64

from weka_impute.learners.compiled import kernel
from weka_impute.table import Floats, Ints

_PRECISION, _COVARIANCE = 0, 1


@kernel(inline="always")
def _add(target: Floats, to: int, source: Floats, start: int, count: int, factor: float) -> None:
    # Unsigned positions spare the check for negative indices, which would keep the loop from vectorising.
    for step in range(uint64(count)):
        target[uint64(to) + step] += factor * source[uint64(start) + step]


@kernel
def _factor(block: Floats, size: int) -> None:
    """Overwrite a flat symmetric matrix's upper triangle with U, where the matrix is U' diag(U)^-1 U."""
    for pivot in range(size):
        top = pivot * size
        inverse = -1.0 / block[top + pivot]
        for row in range(pivot + 1, size):
            _add(block, row * size + row, block, top + row, size - row, block[top + row] * inverse)


@kernel
def _solve(factor: Floats, size: int, vector: Floats) -> None:
    for pivot in range(size):
        corner = pivot * size + pivot
        _add(vector, pivot + 1, factor, corner + 1, size - pivot - 1, -vector[pivot] / factor[corner])
    for pivot in range(size - 1, -1, -1):
        total = vector[pivot]
        for column in range(pivot + 1, size):
            total -= factor[uint64(pivot * size + column)] * vector[uint64(column)]
        vector[pivot] = total / factor[pivot * size + pivot]


@kernel
def _invert(factor: Floats, size: int, inverse: Floats) -> None:
    """The whole inverse from the factor, last row first (Takahashi's recurrence)."""
    for row in range(size - 1, -1, -1):
        top, rest = row * size, row + 1
        scale = -1.0 / factor[top + row]
        for column in range(rest, size):
            inverse[uint64(top + column)] = 0.0
        for below in range(rest, size):
            _add(inverse, top + rest, inverse, below * size + rest, size - rest, factor[top + below] * scale)
        total = -1.0
        for column in range(rest, size):
            value = inverse[uint64(top + column)]
            total += factor[uint64(top + column)] * value
            inverse[uint64(column * size + row)] = value
        inverse[top + row] = total * scale


@kernel
def _prepare(matrices: Floats, row: Floats, places: Ints, factor: Floats) -> tuple[int, int]:
    """Factor the row's smaller block. `places` gets its positions, then the others. Gives side and size."""
    width, gaps = len(row), 0
    for value in row:
        gaps += np.isnan(value)
    side = _PRECISION if 2 * gaps <= width else _COVARIANCE
    size = min(gaps, width - gaps)
    inside, outside = 0, size
    for place in range(width):
        belongs = np.isnan(row[place]) == (side == _PRECISION)
        places[inside if belongs else outside] = place
        inside += belongs
        outside += not belongs
    for first in range(size):
        for second in range(first, size):
            factor[uint64(first * size + second)] = matrices[side, places[first], places[uint64(second)]]
    _factor(factor, size)
    return side, size


@kernel
def _complete(
    matrices: Floats, side: int, size: int, places: Ints, factor: Floats, row: Floats, solved: Floats
) -> None:
    """Put the conditional means in the row's gaps. `solved` keeps the solution of the block's system."""
    width = len(row)
    if side == _PRECISION:
        for first in range(size):
            total = 0.0
            for other in range(uint64(size), uint64(width)):
                total -= matrices[side, places[first], places[other]] * row[places[other]]
            solved[first] = total
        _solve(factor, size, solved)
        for first in range(size):
            row[places[first]] = solved[first]
        return
    for first in range(size):
        solved[first] = row[places[first]]
    _solve(factor, size, solved)
    for other in range(size, width):
        total = 0.0
        for first in range(uint64(size)):
            total += matrices[side, places[other], places[first]] * solved[first]
        row[places[other]] = total


@kernel
def condition(
    matrices: Floats, rows: Floats, order: Ints, shares: Floats, fresh: Ints, inverses: Floats
) -> float:
    """Fill the rows' gaps in place. `fresh` marks the steps of `order` at which the pattern changes.

    Where `shares` is not 0, add that multiple of the block's inverse to the upper triangle of
    `inverses[side]`. Gives the sum of the shares on the covariance side.
    """
    width = rows.shape[1]
    factor, inverse = np.empty((width // 2) ** 2), np.empty((width // 2) ** 2)
    places, solved = np.empty(width, np.uint32), np.empty(width)
    side, size, total = 0, 0, 0.0
    for step in range(len(order)):
        row = rows[order[step]]
        if fresh[step]:
            side, size = _prepare(matrices, row, places, factor)
        _complete(matrices, side, size, places, factor, row, solved)
        share = shares[step]
        if share:
            total += share * side
            _invert(factor, size, inverse)
            for first in range(size):
                for second in range(uint64(first), uint64(size)):
                    value = inverse[uint64(first * size) + second]
                    inverses[side, places[first], places[second]] += share * value
    return total

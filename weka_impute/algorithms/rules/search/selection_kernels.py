"""Forward selection with trimming, on the rows in which the chosen columns are observed."""

import numpy as np

from weka_impute.learners.compiled import kernel
from weka_impute.table import Floats, Ints

MOST_TERMS, _LONGEST_RUN = 24, 40
_ROWS, _SPARE_ROWS, _MOST_STEPS = 112, 4, 12
_EXACT = 1e-22  # a residual variance, of standardised columns, that is only the noise of arithmetic
_CLOSE = 0.3
_SUMS = {"reassoc", "contract"}


@kernel(fastmath=_SUMS, inline="always")
def _dot(left: Floats, i: int, right: Floats, j: int, size: int) -> float:
    total = 0.0
    for at in range(size):
        total += left[i, at] * right[j, at]
    return total


@kernel
def _complete(values: Floats, terms: Ints, count: int, target: int, rows: Ints) -> int:
    """Put the first rows that have the target and all terms into `rows`, and return their number."""
    size = 0
    for row in range(values.shape[1]):
        total = values[target, row]
        for at in range(count):
            total += values[terms[at], row]
        rows[size] = row
        size += total == total
        if size == len(rows):
            break
    return size


@kernel(fastmath=_SUMS)
def _fit(
    values: Floats, terms: Ints, count: int, target: int, rows: Ints, basis: Floats, factor: Floats
) -> tuple[int, float]:
    """Least squares by Gram-Schmidt, without the few worst rows. Returns the rows kept and their variance.

    `basis` gets the constant and the terms, made orthonormal, then the residual; `factor` their triangle.
    """
    size = _complete(values, terms, count, target, rows)
    if size < count + 1 + _SPARE_ROWS:
        return 0, np.inf
    last, fewest = count + 1, max(size - 1 - size // 12, count + 1 + _SPARE_ROWS)
    while True:
        for i in range(last + 1):
            column = target if i == last else terms[max(i - 1, 0)]
            for at in range(size):
                basis[i, at] = values[column, rows[at]] if i else 1.0
            for j in range(i):
                share = factor[j, i] = _dot(basis, i, basis, j, size)
                for at in range(size):
                    basis[i, at] -= share * basis[j, at]
            squares = _dot(basis, i, basis, i, size)
            factor[i, i] = np.sqrt(squares) if squares > _EXACT * size else 0.0
            if i < last:
                scale = 1 / factor[i, i] if factor[i, i] else 0.0
                for at in range(size):
                    basis[i, at] *= scale
        variance = squares / (size - last)
        if not _EXACT < variance < _CLOSE or size == fewest or not count:
            return size, variance
        limit, before = variance * min(11.0, 0.6 * (size - last)), size
        for at in range(size):
            basis[last + 1, at] = 1.0
        for i in range(last):
            for at in range(size):
                basis[last + 1, at] -= basis[i, at] * basis[i, at]
        for at in range(before - 1, -1, -1):
            if size > fewest and basis[last, at] ** 2 > limit * max(basis[last + 1, at], 1e-6):
                size -= 1
                rows[at] = rows[size]
        if size == before:
            return size, variance


@kernel(fastmath=_SUMS)
def _best_candidate(
    values: Floats, candidates: Ints, rows: Ints, size: int, basis: Floats, count: int, products: Floats
) -> int:
    """The candidate with the most significant partial correlation with the residual, on its own rows."""
    width, pairs = count + 2, 0
    for i in range(width):
        for j in range(i + 1):
            for at in range(size):
                products[pairs, at] = basis[i, at] * basis[j, at]
            pairs += 1
    own, gram = np.empty((2, size)), np.empty((width + 1, width + 1))
    best, highest = -1, 3.0 + 1.2 * np.log(len(candidates))
    for candidate in candidates:
        if candidate < 0:
            continue
        seen = 0
        for at in range(size):
            value = values[candidate, rows[at]]
            own[0, at], own[1, at] = value if value == value else 0.0, value == value
            seen += value == value
        if seen < width + _SPARE_ROWS:
            continue
        pairs = 0
        for i in range(width):
            for j in range(i + 1):
                gram[i, j] = _dot(products, pairs, own, 1, size)
                pairs += 1
            gram[width, i] = _dot(basis, i, own, 0, size)
        squares = gram[width, width] = _dot(own, 0, own, 0, size)
        for pivot in range(width - 1):
            if gram[pivot, pivot] > 1e-9:
                for i in range(pivot + 1, width + 1):
                    share = gram[i, pivot] / gram[pivot, pivot]
                    for j in range(pivot + 1, i + 1):
                        gram[i, j] -= share * gram[j, pivot]
        if gram[width, width] > 1e-14 * squares and gram[width - 1, width - 1] > 0:
            explained = gram[width, width - 1] ** 2 / (gram[width, width] * gram[width - 1, width - 1])
            score = -np.log(max(1 - explained, 1e-12)) * (seen - width - 1)
            if score > highest:
                best, highest = candidate, score
    return best


@kernel(fastmath=_SUMS)
def _bend(basis: Floats, count: int, size: int, products: Floats) -> float:
    """The share of the residual that products of the first few terms explain, beyond what chance would."""
    made, explained = 0, 0.0
    for i in range(1, min(count, 4) + 1):
        for j in range(1, i + 1):
            for at in range(size):
                products[made, at] = basis[i, at] * basis[j, at]
            for k in range(count + 1 + made):
                others, other = (basis, k) if k <= count else (products, k - count - 1)
                share = _dot(products, made, others, other, size)
                for at in range(size):
                    products[made, at] -= share * others[other, at]
            squares = _dot(products, made, products, made, size)
            if squares > 1e-12:
                for at in range(size):
                    products[made, at] /= np.sqrt(squares)
                explained += _dot(products, made, basis, count + 1, size) ** 2
                made += 1
    left = 1 - explained / _dot(basis, count + 1, basis, count + 1, size)
    return 1 - left * (size - count - 1) / max(size - count - 1 - made, 1e-9)


@kernel
def _weakest(factor: Floats, count: int, coefficients: Floats) -> tuple[int, float]:
    """Solve for the coefficients. Returns the term that explains least, and the squares that it explains."""
    inverse = np.empty(count + 1)
    weakest, least = -1, np.inf
    for i in range(1, count + 1):
        value, squares = 0.0, 0.0
        for j in range(i, count + 1):
            total = 1.0 if i == j else 0.0
            for k in range(i, j):
                total -= inverse[k] * factor[k, j]
            inverse[j] = total / factor[j, j] if factor[j, j] else 0.0
            value += inverse[j] * factor[j, count + 1]
            squares += inverse[j] * inverse[j]
        coefficients[i - 1] = value
        explained = value * value / squares if squares else 0.0
        if explained < least:
            weakest, least = i - 1, explained
    return weakest, least


@kernel
def select(
    values: Floats, noise: Floats, targets: Ints, candidates: Ints, steps: int, runs: bool
) -> tuple[Ints, Floats, Ints, Floats]:
    """For each target, terms that explain it up to the rounding, whose variances are `noise`.

    `values` has a standardised row for each column. Terms are sought stepwise among the target's row of
    `candidates`, and if `runs` also among the columns just before it and just after it: no single term of a
    long sum stands out. Returns the terms (padded with -1) and coefficients of these three tries; and the
    terms of the stepwise fit and, if it is close, how much of its residual is curvature.
    """
    found = np.full((len(targets), 3, MOST_TERMS), -1)
    coefficients = np.zeros((len(targets), 3, MOST_TERMS))
    picks, bends = np.full((len(targets), _MOST_STEPS), -1), np.zeros(len(targets))
    rows, terms = np.empty(_ROWS, np.int64), np.zeros(MOST_TERMS, np.int64)
    basis, factor = np.empty((MOST_TERMS + 3, _ROWS)), np.empty((MOST_TERMS + 2, MOST_TERMS + 2))
    products = np.empty(((_MOST_STEPS + 2) * (_MOST_STEPS + 3) // 2, _ROWS))
    present = np.empty(values.shape[1], np.int64)
    for position in range(len(targets)):
        target = targets[position]
        for way in range(3 if runs else 1):
            count = size = len(terms) * 0  # not a literal, for which Numba would compile the helpers again
            if way:
                for row in range(values.shape[1]):
                    present[size] = row
                    size += values[target, row] == values[target, row]
                column = target + (2 * way - 3)
                while count < MOST_TERMS and 0 <= column < len(values):
                    before, size = size, 0
                    for at in range(before):
                        present[size] = present[at]
                        size += values[column, present[at]] == values[column, present[at]]
                    if size < count + 4 + _SPARE_ROWS:
                        break
                    terms[count] = column
                    count, column = count + 1, column + (2 * way - 3)
                if count < 2:
                    continue
            size, variance = _fit(values, terms, count, target, rows, basis, factor)
            while not way and size and variance > _EXACT and count < min(steps, _MOST_STEPS):
                terms[count] = _best_candidate(
                    values, candidates[position], rows, size, basis, count, products
                )
                if terms[count] < 0:
                    break
                picks[position, count] = terms[count]
                count += 1
                size, variance = _fit(values, terms, count, target, rows, basis, factor)
            if not way and size and count > 1 and _EXACT < variance < _CLOSE:
                bends[position] = _bend(basis, count, size, products)
            while count and variance < 0.02:
                weakest, explained = _weakest(factor, count, coefficients[position, way])
                rounding = noise[target]
                for at in range(count):
                    rounding += noise[terms[at]] * coefficients[position, way, at] ** 2
                if variance > 3 * rounding + _EXACT:
                    break
                if explained > 20 * variance + _EXACT * size:
                    for at in range(count):
                        found[position, way, at] = terms[at]
                    break
                count -= 1
                terms[weakest] = terms[count]
                size, variance = _fit(values, terms, count, target, rows, basis, factor)
    return found, coefficients, picks, bends


@kernel
def run_sums(rows: Floats, errors: Floats) -> Ints:
    """Runs of columns, as (first, last, sign), whose first is the total of the rest, or whose sum is fixed.

    The sign is 1 for a total and -1 for shares. `errors` are the most that rounding may change each column.
    """
    width = rows.shape[1]
    found, count = np.empty((4 * width, 3), np.int64), 0
    seen, totals, shares = np.empty(_LONGEST_RUN), np.empty(_LONGEST_RUN), np.empty(_LONGEST_RUN)
    before = np.empty(_LONGEST_RUN)
    for first in range(width):
        for way in (-1, 1):
            longest = min(_LONGEST_RUN, width - first if way > 0 else first + 1)
            for length in range(longest):
                seen[length], totals[length], shares[length], before[length] = 0, 0, 0, np.nan
            for row in range(len(rows)):
                own, total, slack = rows[row, first], 0.0, errors[first]
                for length in range(1, longest if own == own else 0):
                    total += rows[row, first + way * length]
                    slack += errors[first + way * length] / 2
                    if total != total:
                        break
                    seen[length] += 1
                    totals[length] += abs(total - own) <= slack + 1e-9 * abs(total)
                    shares[length] += abs(total + own - before[length]) <= slack + 1e-9 * abs(total)
                    before[length] = total + own
                if seen[longest - 1] >= 40:
                    break
            for sign in (1, -1):
                for length in range(4, longest if sign > 0 or way > 0 else 0):
                    hits, tries = (
                        (totals[length], seen[length]) if sign > 0 else (shares[length], seen[length] - 1)
                    )
                    if hits >= max(3, 0.85 * tries):
                        found[count, 0], found[count, 1], found[count, 2] = first, first + way * length, sign
                        count += 1
                        break
    return found[:count]

"""Mixtures of multivariate t distributions, with one component in each of 32 lanes.

A bank is (means, precision, offsets), each with the lanes as its last axis. It holds `n_mixtures` separate
mixtures, and lane l belongs to mixture l % n_mixtures. All lanes meet a row with the same gaps, so one pass
of vector arithmetic conditions them all.

Hidden places are unknowns that minimise the row's Mahalanobis distance. That needs the L D L' factors of the
precision matrix at those places, and hiding one more column only adds rows to the factors.
"""

from typing import Any

from numpy import float32, uint64

from weka_impute.learners.compiled import kernel
from weka_impute.learners.lanes import (
    get,
    higher_of,
    lane_of,
    max_across,
    put,
    rough_log,
    spread,
    sum_across,
)

Array = Any
# The vectors that `work[2]` holds for each place or step.
_PIVOTS, _SOLVED, _PULL, _CENTRED, _SCRATCH, _KEPT = range(6)
_AT_ONCE = 4  # completed rows, each kept plain and weighted, whose products are added in one pass
N_VECTORS = _KEPT + 2 * _AT_ONCE
_DEGREES = 20.0  # of freedom: tails heavy enough that an outlier does not take a component for itself
_TEMPER = 0.8  # fitted components are too sure of new rows
# For each coordinate, the share of a second moment that is added to the variance. With less, float32 rounding
# can leave the covariance of copied columns indefinite.
_ROUNDING = 4e-6
_NOTHING = 1e-3  # rows; keeps an empty component finite


@kernel(_nrt=False)
def _extend(matrix: Array, start: Any, stop: Any, work: Any) -> Any:
    """Add `places[start:stop]` to the factors. Gives the fall in distance, and the pivots' logarithms."""
    places, factor, vectors, _ = work
    fall = logs = spread(0)
    for step in range(start, stop):
        place = places[step]
        pivot, rest = get(matrix, place, place), get(vectors, _PULL, place)
        for before in range(step):
            term = get(matrix, place, places[before])
            for other in range(before):
                term = term - get(vectors, _SCRATCH, other) * get(factor, before, other)
            ratio = term * get(vectors, _PIVOTS, before)
            put(term, vectors, _SCRATCH, before)
            put(ratio, factor, step, before)
            pivot = pivot - term * ratio
            rest = rest - ratio * get(vectors, _SOLVED, before)
        pivot = higher_of(pivot, get(matrix, place, place) * 1e-6)  # rounding must not make it negative
        inverse = spread(1) / pivot
        put(inverse, vectors, _PIVOTS, step)
        put(rest, vectors, _SOLVED, step)
        fall = fall + rest * rest * inverse
        logs = logs + rough_log(pivot)
    return fall, logs


@kernel(_nrt=False)
def _solve(size: Any, work: Any) -> None:
    """Leave in the scratch vectors how far each hidden place must move."""
    _, factor, vectors, _ = work
    for step in range(size - 1, -1, -1):
        term = spread(0) - get(vectors, _SOLVED, step) * get(vectors, _PIVOTS, step)
        for after in range(step + 1, size):
            term = term - get(factor, after, step) * get(vectors, _SCRATCH, after)
        put(term, vectors, _SCRATCH, step)


@kernel(_nrt=False)
def _invert(size: Any, work: Any, inverse: Array) -> None:
    """The inverse of the factored block, by Takahashi's recurrence."""
    _, factor, vectors, _ = work
    for step in range(size - 1, -1, -1):
        corner = get(vectors, _PIVOTS, step)
        for after in range(step + 1, size):
            put(get(factor, after, step), vectors, _SCRATCH, after)
        for after in range(step + 1, size):
            term = spread(0)
            for other in range(step + 1, size):
                term = term - get(vectors, _SCRATCH, other) * get(inverse, after, other)
            put(term, inverse, step, after)
            put(term, inverse, after, step)
            corner = corner - term * get(vectors, _SCRATCH, after)
        put(corner, inverse, step, step)


@kernel(_nrt=False)
def _condition(bank: Any, row: Array, work: Any, every_pull: Any) -> Any:
    """Factor the row's gaps. Gives their number, and the observed part's distance and log scale.

    The pull is the precision times the centred row. Only hiding more places needs it at the observed ones.
    """
    means, precision, offsets = bank
    places, _, vectors, _ = work
    gaps, last = len(row) * 0, len(row) - 1
    for place in range(len(row)):
        gap = row[place] != row[place]
        places[gaps] = places[last] = place
        gaps += gap
        last -= not gap
    for step in range(len(row)):
        place = places[step]
        put(spread(0) if step < gaps else spread(row[place]) - get(means, place), vectors, _CENTRED, place)
    distance = spread(0)
    for at in range(len(row)):
        place, pull = places[at], spread(0)
        halved = at >= gaps and not every_pull  # the distance is symmetric, so a triangle gives it
        for step in range(uint64(at + 1 if halved else gaps), uint64(len(row))):
            pull = pull + get(precision, place, places[step]) * get(vectors, _CENTRED, places[step])
        if halved:
            pull = pull * 2 + get(precision, place, place) * get(vectors, _CENTRED, place)
        put(pull, vectors, _PULL, place)
        distance = distance + pull * get(vectors, _CENTRED, place)
    fall, logs = _extend(precision, gaps * 0, gaps, work)
    return gaps, distance - fall, get(offsets, 0) - logs * 0.5


@kernel(_nrt=False, forceinline=True)
def _shares(distance: Any, scale: Any, n_observed: Any, n_mixtures: Any, temper: Any) -> Any:
    """Each component's share of the row within its mixture, and the row's weight under the heavy tails."""
    stretch = higher_of(distance, 0) * (1 / _DEGREES) + 1
    score = (scale - rough_log(stretch) * ((_DEGREES + n_observed) / 2)) * temper
    # (1 + x / 64) ** 64 stands in for exp(x). The floor keeps it clear of slow subnormal numbers.
    odds = higher_of((score - max_across(score, n_mixtures)) * (1 / 64) + 1, 0.75)
    for _ in range(6):
        odds = odds * odds
    return odds / sum_across(odds, n_mixtures), spread(1 + n_observed / _DEGREES) / stretch


@kernel(_nrt=False)
def _add_products(vectors: Array, firsts: Array, seconds: Array) -> None:
    """Add the kept rows to the moments, and clear their weighted copies. Memory traffic sets the pace."""
    weighted = _KEPT + _AT_ONCE
    for place in range(len(firsts)):
        a, b = get(vectors, weighted, place), get(vectors, weighted + 1, place)
        c, d = get(vectors, weighted + 2, place), get(vectors, weighted + 3, place)
        put(get(firsts, place) + (a + b + c + d), firsts, place)
        for other in range(place + 1):
            term = a * get(vectors, _KEPT, other) + b * get(vectors, _KEPT + 1, other)
            term = term + (c * get(vectors, _KEPT + 2, other) + d * get(vectors, _KEPT + 3, other))
            put(get(seconds, place, other) + term, seconds, place, other)
        for slot in range(_AT_ONCE):
            put(spread(0), vectors, weighted + slot, place)


@kernel(_nrt=False)
def expect(bank: Any, n_mixtures: int, sample: Any, members: Array, sums: Any, work: Any) -> None:
    """Add the rows' expected moments to `sums`. Row i counts in the lanes `members[folds[i]]`."""
    rows, weights, folds = sample
    counts, firsts, seconds = sums
    places, _, vectors, inverse = work
    width, done = rows.shape[1], 0
    for index in range(len(rows)):
        if not lane_of(sum_across(get(members, folds[index]), 1), 0):
            continue
        gaps, distance, scale = _condition(bank, rows[index], work, width < 0)  # a literal compiles again
        share, trust = _shares(distance, scale, width - gaps, n_mixtures, 1.0)
        share = share * get(members, folds[index]) * weights[index]
        put(get(counts, 0) + share, counts, 0)
        put(get(counts, 1) + share * trust, counts, 1)
        _solve(gaps, work)
        for step in range(gaps):
            put(get(vectors, _SCRATCH, step), vectors, _CENTRED, places[step])
        slot, done = _KEPT + done % _AT_ONCE, done + 1
        for place in range(width):
            value = get(vectors, _CENTRED, place) + get(bank[0], place)
            put(value, vectors, slot, place)
            put(value * share * trust, vectors, slot + _AT_ONCE, place)
        if done % _AT_ONCE == 0:
            _add_products(vectors, firsts, seconds)
        _invert(gaps, work, inverse)
        for step in range(gaps):
            for before in range(step + 1):
                place, other = places[step], places[before]
                put(get(seconds, place, other) + share * get(inverse, step, before), seconds, place, other)
    if done % _AT_ONCE:
        _add_products(vectors, firsts, seconds)


@kernel(_nrt=False)
def maximise(bank: Any, n_mixtures: int, sums: Any, prior: Any, work: Any) -> None:
    """Set the bank from the moments; `mixtures.MixtureSettings` explains the prior."""
    means, precision, offsets = bank
    counts, firsts, seconds = sums
    pooling, ridge, noise, floor = prior
    places, _, _, covariance = work
    count = get(counts, 0) + _NOTHING
    total, strength = sum_across(count, n_mixtures), count + pooling
    for place in range(len(means)):
        places[place] = place
        put(get(firsts, place) / (get(counts, 1) + _NOTHING), means, place)
        for other in range(place + 1):
            scatter = get(seconds, place, other) - get(firsts, place) * get(means, other)
            pooled = sum_across(scatter, n_mixtures) / total
            value = (scatter + pooled * pooling) / strength
            if other == place:
                unexplained = sum_across(count / get(precision, place, place), n_mixtures) / total
                value = value + (unexplained * ridge + noise[place]) / strength + floor[place]
                squares = get(seconds, place, place)
                squares = squares + sum_across(squares, n_mixtures) / total * pooling
                value = value + squares / strength * (_ROUNDING * (len(means) + 4))
            put(value, covariance, place, other)
    _, logs = _extend(covariance, len(means) * 0, len(means), work)
    _invert(len(means), work, precision)
    put(rough_log((count + float32(1)) / total) - logs * 0.5, offsets, 0)


@kernel(_nrt=False)
def complete(
    bank: Any, n_mixtures: int, rows: Array, voting: Any, hidden: Any, work: Any, out: Array
) -> None:
    """Add to `out[s, i]` the conditional means of row i's gaps, `spans[s]` and `further[s, i]`.

    Row i is predicted by the lanes weighted in `voters[folds[i]]`. A span that is a gap is skipped.
    `further` is a mask of places, and may be empty.
    """
    (voters, folds), (spans, further) = voting, hidden
    places, _, vectors, _ = work
    for index in range(len(rows)):
        row = rows[index]
        if not lane_of(sum_across(get(voters, folds[index]), 1), 0):
            continue
        gaps, distance, scale = _condition(bank, row, work, spans[0, 1] > 0)
        for span in range(len(spans)):
            start, stop = spans[span, 0], spans[span, 1]
            if start < stop and row[start] != row[start]:
                continue
            size = gaps + stop - start
            for place in range(start, stop):
                places[gaps + place - start] = place
            for place in range(len(row) if len(further) else 0):
                if further[span, index, place] and row[place] == row[place] and not start <= place < stop:
                    places[size] = place
                    size += 1
            fall, logs = _extend(bank[1], gaps, size, work)
            share, _ = _shares(distance - fall, scale - logs * 0.5, len(row) - size, n_mixtures, _TEMPER)
            share = share * get(voters, folds[index])
            _solve(size, work)
            for step in range(size):
                place = places[step]
                value = get(vectors, _SCRATCH, step) + get(vectors, _CENTRED, place) + get(bank[0], place)
                out[span, index, place] += lane_of(sum_across(share * value, 1), 0)


@kernel(_nrt=False)
def fill_in(rows: Array, completion: Array, span: Array, picked: Array, edges: Array, out: Any) -> None:
    """The picked rows, with their gaps and the span from the completion: as coordinates, and in their codes.

    A code is the number of the place's 255 edges below the value. As coordinates, the span is 0.
    """
    completed, codes, places = out
    for at in range(len(picked)):
        row, guesses, count = rows[picked[at]], completion[picked[at]], 0
        for place in range(uint64(len(row))):  # without a branch, so that the searches below overlap
            places[count] = place
            completed[at, place] = row[place]
            count += (row[place] != row[place]) | ((span[0] <= place) & (place < span[1]))
        for place in places[:count]:
            code, value = uint64(0), guesses[place]
            for step in (128, 64, 32, 16, 8, 4, 2, 1):
                code += uint64(step) * uint64(edges[place, code + uint64(step - 1)] < value)
            codes[at, place], completed[at, place] = code, value
        for place in range(span[0], span[1]):
            completed[at, place] = 0

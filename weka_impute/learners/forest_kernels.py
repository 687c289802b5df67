"""Growing and walking extremely randomised trees on rows of bytes, 32 candidate splits at a time.

Numeric and nominal targets share the code. Each row has a label and a value: a number is label 0 with that
value, and a nominal cell is its label with value 1. Rows stay sorted by label, and a split maximises the sum
over labels and sides of (sum of values)^2 / weight, which is the fall in variance or in Gini impurity.

Nodes are numbered breadth first. A row goes to `children[node]` if its byte in lane `tests[node] >> 8` is at
most `tests[node] & 255`, and else to the node after that. A leaf is its own child and passes every row.
"""

from typing import Any

import numpy as np
from numpy import float32, uint32, uint64

from weka_impute.learners.compiled import kernel
from weka_impute.learners.lanes import (
    LANES,
    best_lane,
    higher_of,
    lane_of,
    load,
    lower_of,
    spread,
    to_bytes,
    to_floats,
    where,
)

Array = Any
LEAF = 255
# Random vectors are windows into this table, which is far cheaper than 32 draws.
_WINDOWS = 4096
UNIFORM = (np.random.default_rng(0).integers(0, 2**12, _WINDOWS + LANES) / 2**12).astype(float32)
_SIDE_BY_SIDE = 16  # rows that walk a tree together, so that their memory reads overlap
_TINY = 1e-12


@kernel(_nrt=False)
def _mix(state: Any) -> Any:
    """One step of SplitMix64."""
    state += uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> uint64(30))) * uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> uint64(27))) * uint64(0x94D049BB133111EB)
    return state ^ (state >> uint64(31))


@kernel(_nrt=False, forceinline=True)
def _gains(sample: Any, rows: Array, start: Any, stop: Any, block: Any, cuts: Any, min_leaf: Any) -> Any:
    """How much each lane's cut lowers the node's impurity."""
    codes, labels, values, weights = sample
    width, origin = codes.shape[1], float32(0)
    if labels[rows[start]] == labels[rows[stop - uint64(1)]]:
        origin = values[rows[start]]  # float32 sums keep their digits around a nearby origin
    left_weight = left_squares = right_squares = spread(0)
    weight = squares = float32(0)
    at = start
    while at < stop:
        label, left, total = labels[rows[at]], spread(0), float32(0)
        while at < stop and labels[rows[at]] == label:
            row = rows[at]
            amount = (values[row] - origin) * weights[row]
            goes_left = load(codes, row * width + block) <= cuts
            left = where(goes_left, left + amount, left)
            left_weight = where(goes_left, left_weight + weights[row], left_weight)
            total += amount
            weight += weights[row]
            at += uint64(1)
        right = spread(total) - left
        left_squares = left_squares + left * left
        right_squares = right_squares + right * right
        squares += total * total
    right_weight = higher_of(spread(weight) - left_weight, weight * float32(1e-6))
    gains = left_squares / higher_of(left_weight, _TINY) + right_squares / right_weight - squares / weight
    gains = higher_of(gains, _TINY)
    return where(lower_of(left_weight, right_weight) < min_leaf, gains * 1e-4, gains)


@kernel(_nrt=False, forceinline=True)
def _choose_test(sample: Any, rows: Array, start: Any, stop: Any, rules: Any, state: Any) -> Any:
    """The best of one random cut per lane, or LEAF if no lane varies."""
    codes = sample[0]
    chances, uniform, _, min_leaf, n_blocks = rules
    width = codes.shape[1]
    block: Any = np.int64((state >> uint64(32)) * uint64(width // LANES) >> uint64(32)) * LANES
    test, best = LEAF, float32(0)
    for tried in range(width // LANES):
        if tried >= n_blocks and test != LEAF:
            break
        low = high = load(codes, rows[start] * width + block)
        for at in range(start + uint64(1), stop):
            row = load(codes, rows[at] * width + block)
            low, high = lower_of(low, row), higher_of(high, row)
        state = _mix(state)
        place = load(uniform, state & uint64(_WINDOWS - 1))
        draws = load(uniform, (state >> uint64(32)) & uint64(_WINDOWS - 1))
        cuts = to_bytes(to_floats(low) + (to_floats(high) - to_floats(low)) * place)
        chance = load(chances, block)
        # Chance breaks ties, and a lane that was not drawn wins only if no drawn one can split.
        gains = _gains(sample, rows, start, stop, block, cuts, min_leaf)
        gains = gains * where(draws < chance, draws * 1e-3 + 1, 1e-8)
        gains = where(low < high, where(chance <= 0, 0, gains), 0)
        lane = best_lane(gains)
        if lane_of(gains, lane) > best:
            best, test = lane_of(gains, lane), (block + lane) << 8 | lane_of(cuts, lane)
        block = block + LANES if block + LANES < width else 0
    return test


@kernel(_nrt=False, forceinline=True)
def _divide(codes: Array, source: Array, target: Array, start: Any, stop: Any, test: Any) -> Any:
    """Copy a node's rows, those that pass the test first. The others are reversed, so labels stay in runs."""
    lane, cut = uint64(test >> 8), test & 255
    low, high = start, stop - uint64(1)
    for at in range(start, stop):
        row = source[at]
        passes = uint64(codes[row, lane] <= cut)
        target[low] = target[high] = row
        low += passes
        high -= uint64(1) - passes
    return low


@kernel(_nrt=False, forceinline=True)
def _is_pure(sample: Any, rows: Array, start: Any, stop: Any) -> bool:
    _, labels, values, _ = sample
    if labels[rows[start]] != labels[rows[stop - uint64(1)]]:
        return False
    for at in range(start + uint64(1), stop):  # noqa: SIM110 (Numba has no `all`)
        if values[rows[at]] != values[rows[start]]:
            return False
    return True


@kernel(_nrt=False, forceinline=True)
def _write_leaf(sample: Any, rows: Array, start: Any, stop: Any, trees: Any, entry: Any) -> Any:
    """One entry per label: its share of the leaf, or the mean of a numeric target."""
    _, labels, values, weights = sample
    _, _, _, leaf_labels, leaf_values = trees
    first, at, weight = entry, start, float32(0)
    while at < stop:
        label, total = labels[rows[at]], float32(0)
        while at < stop and labels[rows[at]] == label:
            total += values[rows[at]] * weights[rows[at]]
            weight += weights[rows[at]]
            at += uint64(1)
        leaf_labels[entry], leaf_values[entry] = label, total
        entry += uint64(1)
    for written in range(first, entry):
        leaf_values[written] /= weight
    return entry


@kernel(_nrt=False)
def _grow_tree(sample: Any, rules: Any, trees: Any, root: Any, work: Any, queries: Array) -> Any:
    """Grow from `root`, whose rows are in `work`, and return the next free node.

    If there are queries, a node that none of them reaches is left as an empty leaf.
    """
    children, tests, leaf_starts, _, _ = trees
    rows, askers, spans, states = work
    node, free, entry = root, root + uint64(1), uint64(leaf_starts[root])
    while node < free:
        here = node - root
        side, start, stop = spans[here, 0], spans[here, 1], spans[here, 2]
        asked, last_asked = spans[here, 3], spans[here, 4]
        mine, other = rows[side], uint64(1) - side
        test, wanted = LEAF, asked < last_asked or not len(queries)
        if wanted and stop - start >= rules[2] and not _is_pure(sample, mine, start, stop):
            test = _choose_test(sample, mine, start, stop, rules, states[here])
        children[node], tests[node] = node, test
        if test != LEAF:
            middle = _divide(sample[0], mine, rows[other], start, stop, test)
            asked_middle = _divide(queries, askers[side], askers[other], asked, last_asked, test)
            children[node] = free
            for branch in range(2):
                child = free - root
                spans[child, 0] = other
                spans[child, 1], spans[child, 2] = (middle, stop) if branch else (start, middle)
                spans[child, 3] = asked_middle if branch else asked
                spans[child, 4] = last_asked if branch else asked_middle
                # A node's draws depend on its path alone, so pruning changes no other node.
                states[child] = _mix(states[here] + uint64(1 + branch))
                free += uint64(1)
        elif wanted:
            entry = _write_leaf(sample, mine, start, stop, trees, entry)
        node += uint64(1)
        leaf_starts[node] = entry
    return free


@kernel(_nrt=False)
def walk(children: Array, tests: Array, root: Any, codes: Array, rows: Array, leaves: Array) -> None:
    """Write to `leaves` the leaf of one tree that each of `rows` ends in."""
    for start in range(0, len(rows), _SIDE_BY_SIDE):
        group = range(uint64(start), uint64(min(start + _SIDE_BY_SIDE, len(rows))))
        for at in group:
            leaves[at] = root
        moved = uint32(1)
        while moved:
            moved = uint32(0)
            for at in group:
                node = leaves[at]
                test = tests[node]
                leaves[at] = children[node] + uint32(codes[rows[at], test >> uint32(8)] > test & uint32(255))
                moved = uint32(moved | (leaves[at] ^ node))


@kernel(_nrt=False)
def vote(trees: Any, roots: Array, codes: Array, rows: Array, leaves: Array, sums: Array) -> None:
    """Add the trees' leaves to `sums[row]`, by label; its last column gets their squares."""
    children, tests, leaf_starts, leaf_labels, leaf_values = trees
    last = uint64(sums.shape[1] - 1)
    for root in roots:
        walk(children, tests, root, codes, rows, leaves)
        for at in range(len(rows)):
            row, leaf = rows[at], leaves[at]
            for entry in range(uint64(leaf_starts[leaf]), uint64(leaf_starts[leaf + uint64(1)])):
                sums[row, leaf_labels[entry]] += leaf_values[entry]
                sums[row, last] += leaf_values[entry] * leaf_values[entry]


@kernel(_nrt=False)
def grow(
    sample: Any, order: Array, rules: Any, bagging: Any, queries: Array, work: Any, trees: Any, out: Any
) -> Any:
    """Grow a tree for each of `roots` on a share of the rows in `order`, and return the number of nodes.

    Each tree votes in `sums` and `counts` for the rows that it did not see, as far as these reach. If there
    are `units`, it sees all rows of a unit or none.
    """
    seed, first_tree, share, units = bagging
    roots, unseen, leaves, sums, counts = out
    rows, askers, spans, states = work
    free = uint64(0)
    for tree in range(len(roots)):
        state = _mix(_mix(seed) + uint64(first_tree + tree))
        states[0] = state
        taken = left_out = uint64(0)
        for at in range(len(order)):
            row = order[at]
            rows[0, taken] = unseen[left_out] = row
            state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
            draw = _mix(states[0] ^ _mix(uint64(units[row]))) if len(units) else state
            in_bag = uint64((draw >> uint64(40)) < share * 2.0**24)
            taken += in_bag
            left_out += uint64(row < len(counts)) & ~in_bag
        if not taken:  # a tree needs a row, and `rows` starts with the last one
            taken, left_out = uint64(1), left_out - uint64(rows[0, 0] < len(counts))
        for query in range(len(queries)):
            askers[0, query] = query
        spans[0, 0] = spans[0, 1] = spans[0, 3] = 0
        spans[0, 2], spans[0, 4] = taken, len(queries)
        roots[tree] = free
        free = _grow_tree(sample, rules, trees, free, work, queries)
        vote(trees, roots[tree : tree + 1], sample[0], unseen[:left_out], leaves, sums)
        for row in unseen[:left_out]:
            counts[row] += 1
    return free

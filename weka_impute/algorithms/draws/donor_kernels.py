"""Picking donors by weight from the leaves of trees."""

from typing import Any

import numpy as np

from weka_impute.learners.compiled import kernel

Array = Any


@kernel(_nrt=False)
def sort_by_leaf(leaves: Array, weights: Array, starts: Array, donors: Array, mass: Array) -> None:
    """List each leaf's donors from its place in `starts`, and the running sum of their weights.

    `starts` comes with the leaves' ends, and leaves with their starts.
    """
    for line in leaves:
        for donor in range(len(line)):
            starts[line[donor]] -= 1
            donors[starts[line[donor]]] = donor
    for leaf in range(len(starts) - 1):
        total = 0.0
        for at in range(starts[leaf], starts[leaf + 1]):
            total += weights[donors[at]]
            mass[at] = total


@kernel(_nrt=False)
def pick_in_leaves(
    starts: Array, donors: Array, mass: Array, leaves: Array, uniforms: Array, out: Array
) -> None:
    for row in range(len(leaves)):
        low, count = starts[leaves[row]], starts[leaves[row] + 1] - starts[leaves[row]]
        aim = uniforms[row] * mass[low + count - 1]
        while count > 1:  # a bisection without branches
            half = count >> 1
            low += half * np.int64(mass[low + half - 1] <= aim)
            count -= half
        out[row] = donors[low]

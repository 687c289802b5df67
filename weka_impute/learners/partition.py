"""The splits of a model tree."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints

_FEWEST_ROWS = 15
_LEAST_GAIN = 0.02  # of a node's sum of squares


@dataclass(frozen=True, eq=False)
class Partition(Stored):
    """A binary tree, numbered level by level. A row goes to `lefts[node]`, or the next if above the cut."""

    features: Ints
    cuts: Floats  # infinite at a leaf
    lefts: Ints  # a leaf's is itself

    @classmethod
    def grow(cls, inputs: Floats, values: Floats, depth: int) -> "Partition":
        # A leaf needs enough rows for its equation.
        fewest = max(_FEWEST_ROWS, inputs.shape[1])
        nodes = [(np.arange(len(inputs)), 0)]
        splits = []
        for number, (rows, level) in enumerate(nodes):
            split = _best_split(inputs[rows], values[rows], fewest) if level < depth else None
            splits.append((*split, len(nodes)) if split else (0, np.inf, number))
            if split:
                above = inputs[rows, split[0]] > split[1]
                nodes += [(rows[~above], level + 1), (rows[above], level + 1)]
        return cls(*map(np.array, zip(*splits, strict=True)))

    @cached_property
    def parents(self) -> Ints:
        """Each node's parent; the root is its own."""
        return np.concatenate([[0], np.repeat(np.flatnonzero(np.isfinite(self.cuts)), 2)])

    @cached_property
    def levels(self) -> list[slice]:
        levels = [slice(0, 1)]
        while count := 2 * int(np.isfinite(self.cuts[levels[-1]]).sum()):
            levels.append(slice(levels[-1].stop, levels[-1].stop + count))
        return levels

    def leaves(self, inputs: Floats) -> Ints:
        rows = np.arange(len(inputs))
        nodes: Ints = np.zeros(len(inputs), dtype=np.intp)
        for _ in self.levels[1:]:
            nodes = self.lefts[nodes] + (inputs[rows, self.features[nodes]] > self.cuts[nodes])
        return nodes

    def ancestry(self) -> Floats:
        """1 where the row's node is the column's node or above it."""
        above = np.eye(len(self.lefts))
        for node in range(len(self.lefts) - 1, 0, -1):
            above[self.parents[node]] += above[node]
        return above


def _best_split(inputs: Floats, values: Floats, fewest: int) -> tuple[int, float] | None:
    count = len(values)
    if count < 2 * fewest or values.min() == values.max():
        return None
    centred = (values - values.mean()) / np.ptp(values)
    order = np.argsort(inputs.T, axis=1)
    ordered = np.take_along_axis(inputs.T, order, axis=1)
    sizes = np.arange(fewest, count - fewest + 1)
    gains = np.cumsum(centred[order], axis=1)[:, sizes - 1] ** 2 * (count / (sizes * (count - sizes)))
    gains[ordered[:, sizes - 1] == ordered[:, sizes]] = 0
    feature, place = np.unravel_index(gains.argmax(), gains.shape)
    if gains[feature, place] <= _LEAST_GAIN * (centred @ centred):
        return None
    return int(feature), float(ordered[feature, sizes[place] - 1 : sizes[place] + 1].mean())

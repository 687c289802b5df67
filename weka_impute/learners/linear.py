"""Native column learners that are linear: a regression, a model tree, a robust and a logistic regression."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weka_impute.learners.encoding import Encoding
from weka_impute.learners.interface import ROUND_ROWS, Learner, Predictor, Round
from weka_impute.learners.linear_models import fit_logistic
from weka_impute.learners.rowwise import ordered_product
from weka_impute.learners.sampling import relative_weights
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Table

# Penalties are in rows' worth of evidence.
_RIDGE = 1e-6
_PULL_TO_PARENT = 10.0
_ROBUST_STEPS = 20
_BISQUARE = 4.685  # Tukey's constant for 95% efficiency
_MAD_TO_DEVIATION = 1.4826
_LOGISTIC_RIDGE = 1.0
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


@dataclass(frozen=True, eq=False)
class LinearPredictor(Predictor):
    encoding: Encoding
    target: int
    partition: Partition
    equations: Floats  # a row of coefficients for each node of the partition

    def predict(self, cells: Floats) -> Floats:
        inputs = _design(self.encoding, cells, self.target)
        return (inputs * self.equations[self.partition.leaves(inputs)]).sum(axis=1)


@dataclass(frozen=True, eq=False)
class LinearLearner(Learner):
    """Least squares. With a `depth`, a model tree in the manner of M5 (Quinlan 1992).

    The tree splits where the target's variance falls most. Instead of being pruned and smoothed, each node's
    equation is pulled towards its parent's, so a node departs from it only as far as its rows insist.
    """

    depth: int = 0
    encoding: Encoding | None = None

    def prepared(self, table: Table) -> Learner:
        return replace(self, encoding=Encoding.for_regression(table))

    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        encoding = self.encoding or Encoding.for_regression(table)
        inputs, values = _design(encoding, table.cells, target), table.cells[:, target]
        fit = _Fit(inputs, relative_weights(table), Partition.grow(inputs, values, self.depth), values)
        return LinearPredictor(encoding, target, fit.partition, fit.add(np.arange(len(table)), values))

    def rounds(self, table: Table, target: int, jobs: int) -> Round:
        """The first round's splits stay for the visit; every round solves the equations again."""
        inputs = _design(self.encoding or Encoding.for_regression(table), table.cells, target)
        fit: _Fit | None = None

        def play(rows: Ints, labels: Floats, wanted: Ints) -> Floats:
            nonlocal fit
            if fit is None:
                step = -(-len(rows) // ROUND_ROWS)
                partition = Partition.grow(inputs[rows[::step]], labels[::step], self.depth)
                fit = _Fit(inputs, relative_weights(table), partition, labels)
            equations = fit.add(rows, labels)
            return (inputs[wanted] * equations[fit.leaves[wanted]]).sum(axis=1)

        return play


@dataclass(frozen=True, eq=False)
class RobustLearner(Learner):
    """A regression that discounts outliers: least absolute deviations, refined with Tukey's bisquare."""

    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        encoding = Encoding.for_regression(table)
        inputs, values = _design(encoding, table.cells, target), table.cells[:, target]
        everyone = np.arange(len(table))
        trust, root = np.ones(len(table)), Partition.grow(inputs, values, depth=0)
        tiny = 1e-9 * np.abs(values - np.median(values)).mean()
        for step in range(2 * _ROBUST_STEPS):
            weights = relative_weights(replace(table, weights=table.row_weights * trust))
            equations = _Fit(inputs, weights, root, values).add(everyone, values)
            misses = np.abs(values - inputs @ equations[0])
            misses /= _MAD_TO_DEVIATION * np.median(misses) + tiny
            absolute, bisquare = (
                1 / np.maximum(misses, 0.1),
                np.maximum(1 - (misses / _BISQUARE) ** 2, 0) ** 2,
            )
            trust = absolute if step < _ROBUST_STEPS else bisquare
        return LinearPredictor(encoding, target, root, equations)


@dataclass(frozen=True, eq=False)
class LogisticPredictor(Predictor):
    encoding: Encoding
    target: int
    equations: Floats  # a column of coefficients for each label

    def predict(self, cells: Floats) -> Floats:
        inputs = _design(self.encoding, cells, self.target)
        scores = np.ascontiguousarray(ordered_product(inputs, self.equations))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)


@dataclass(frozen=True, eq=False)
class LogisticLearner(Learner):
    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        encoding, labels = Encoding.for_regression(table), table.cells[:, target].astype(np.intp)
        seen, codes = np.unique(labels, return_inverse=True)
        ridge = _LOGISTIC_RIDGE * (2 if len(seen) == 2 else 1)  # two labels share one set of slopes
        inputs = _design(encoding, table.cells, target)[:, 1:]
        fitted = fit_logistic(inputs, codes, len(seen), relative_weights(table), ridge)
        equations = np.zeros((len(fitted), table.label_counts[target]))
        equations[0] = -np.inf
        equations[:, seen] = np.roll(fitted, 1, axis=0)  # the design has its ones first
        return LogisticPredictor(encoding, target, equations)


def _design(encoding: Encoding, cells: Floats, target: int) -> Floats:
    """A column of ones, then the coordinates of every column but the target, with 0 for a gap."""
    others = encoding.owners != target
    inputs = np.ones((len(cells), 1 + others.sum()))
    inputs[:, 1:] = encoding.encode(cells)[:, others]
    inputs[np.isnan(inputs)] = 0
    return inputs


class _Fit:
    """The normal equations of every node of a partition, to which labelled rows are added."""

    def __init__(self, inputs: Floats, weights: Floats, partition: Partition, labels: Floats) -> None:
        """`labels` are those that will be added first."""
        self._inputs, self.partition, self.leaves = inputs, partition, partition.leaves(inputs)
        self._weights, self._mean, self._ancestry = weights, labels.mean(), partition.ancestry()
        nodes, slopes = len(partition.cuts), inputs.shape[1] - 1
        self._penalties = np.full(nodes, _PULL_TO_PARENT)
        # Least squares is erratic unless there are many more rows than coefficients.
        self._penalties[0] = _RIDGE + (slopes**2 / len(labels) if 1 < slopes > len(labels) / 10 else 0)
        self._grams = self._penalties[:, None, None] * np.eye(slopes + 1)
        self._moments = np.zeros((nodes, slopes + 1))

    def add(self, rows: Ints, labels: Floats) -> Floats:
        """The equations, now that these rows are labelled too."""
        grams, moments, leaves = np.zeros_like(self._grams), np.zeros_like(self._moments), self.leaves[rows]
        for leaf in np.flatnonzero(np.bincount(leaves)):
            own = np.flatnonzero(leaves == leaf)
            inputs = self._inputs[rows[own]]
            weighted = inputs.T * self._weights[rows[own]]
            grams[leaf], moments[leaf] = weighted @ inputs, weighted @ (labels[own] - self._mean)
        self._grams += (self._ancestry @ grams.reshape(len(grams), -1)).reshape(grams.shape)
        self._moments += self._ancestry @ moments
        return self._solve()

    def _solve(self) -> Floats:
        equations = np.zeros_like(self._moments)
        for nodes in self.partition.levels:
            pulled = (
                self._moments[nodes] + self._penalties[nodes, None] * equations[self.partition.parents[nodes]]
            )
            equations[nodes] = np.linalg.solve(self._grams[nodes], pulled[..., None])[..., 0]
        equations[:, 0] += self._mean
        return equations

"""Linear models of a numeric column: one equation, or a model tree with one in each leaf."""

from dataclasses import dataclass, replace

import numpy as np

from weka_impute.learners.design import Design
from weka_impute.learners.interface import Learner, Predictor, Round
from weka_impute.learners.partition import Partition
from weka_impute.table import Floats, Ints, Table

# Penalties are in rows' worth of evidence.
_RIDGE = 1e-6
_PULL_TO_PARENT = 10.0
_ROBUST_STEPS = 20
_BISQUARE = 4.685  # Tukey's constant for 95% efficiency
_MAD_TO_DEVIATION = 1.4826


@dataclass(frozen=True, eq=False)
class LinearPredictor(Predictor):
    design: Design
    partition: Partition
    equations: Floats  # a row of coefficients for each node of the partition

    def predict(self, cells: Floats) -> Floats:
        inputs = self.design(cells)
        return (inputs * self.equations[self.partition.leaves(inputs)]).sum(axis=1)


@dataclass(frozen=True, eq=False)
class LinearLearner(Learner):
    """Least squares. With a `depth`, a model tree in the manner of M5 (Quinlan 1992).

    The tree splits where the target's variance falls most. Instead of being pruned and smoothed, each node's
    equation is pulled towards its parent's, so a node departs from it only as far as its rows insist.
    """

    depth: int = 0
    design: Design | None = None

    def prepared(self, table: Table) -> Learner:
        return replace(self, design=Design.fit(table, 0))

    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        design = self._design(table, target)
        fit = _Fit(design(table.cells), table.row_weights, self.depth)
        equations = fit.add(np.arange(len(table)), table.cells[:, target])
        return LinearPredictor(design, fit.partition, equations)

    def rounds(self, table: Table, target: int, jobs: int) -> Round:
        """The first round's splits stay for the visit; every round solves the equations again."""
        fit = _Fit(self._design(table, target)(table.cells), table.row_weights, self.depth)

        def play(rows: Ints, labels: Floats, wanted: Ints) -> Floats:
            equations = fit.add(rows, labels)
            return (fit.inputs[wanted] * equations[fit.leaves[wanted]]).sum(axis=1)

        return play

    def _design(self, table: Table, target: int) -> Design:
        return replace(self.design, target=target) if self.design else Design.fit(table, target)


@dataclass(frozen=True, eq=False)
class RobustLearner(Learner):
    """A regression that discounts outliers: least absolute deviations, refined with Tukey's bisquare."""

    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        design = Design.fit(table, target)
        inputs, values, everyone = design(table.cells), table.cells[:, target], np.arange(len(table))
        trust = np.ones(len(table))
        tiny = 1e-9 * np.abs(values - np.median(values)).mean()
        for step in range(2 * _ROBUST_STEPS):
            fit = _Fit(inputs, table.row_weights * trust, depth=0)
            equations = fit.add(everyone, values)
            misses = np.abs(values - inputs @ equations[0])
            misses /= _MAD_TO_DEVIATION * np.median(misses) + tiny
            absolute, bisquare = (
                1 / np.maximum(misses, 0.1),
                np.maximum(1 - (misses / _BISQUARE) ** 2, 0) ** 2,
            )
            trust = absolute if step < _ROBUST_STEPS else bisquare
        return LinearPredictor(design, fit.partition, equations)


class _Fit:
    """The normal equations of every node, to which labelled rows are added."""

    def __init__(self, inputs: Floats, weights: Floats, depth: int) -> None:
        self.inputs = inputs
        self._weights = weights / weights.mean() if weights.any() else np.ones(len(weights))
        self._depth = depth

    def add(self, rows: Ints, labels: Floats) -> Floats:
        """The equations, now that these rows are labelled too."""
        if not hasattr(self, "partition"):
            self._start(rows, labels)
        inputs = self.inputs[rows]
        weighted = self._membership[:, rows, None] * inputs
        self._grams += weighted.transpose(0, 2, 1) @ inputs
        self._moments += (labels - self._mean) @ weighted
        return self._solve()

    def _start(self, rows: Ints, labels: Floats) -> None:
        width = self.inputs.shape[1]
        self.partition = Partition.grow(self.inputs[rows], labels, self._depth)
        self.leaves = self.partition.leaves(self.inputs)
        self._membership = self.partition.ancestry()[:, self.leaves] * self._weights
        self._mean = labels.mean()
        self._penalties = np.full(len(self._membership), _PULL_TO_PARENT)
        # Least squares is erratic unless there are many more rows than coefficients.
        self._penalties[0] = _RIDGE + (width - 1) ** 2 / len(rows) * (len(rows) < 10 * (width - 1)) * (
            width > 2
        )
        self._grams = self._penalties[:, None, None] * np.eye(width)
        self._moments = np.zeros((len(self._membership), width))

    def _solve(self) -> Floats:
        equations = np.zeros_like(self._moments)
        for nodes in self.partition.levels:
            pulled = (
                self._moments[nodes] + self._penalties[nodes, None] * equations[self.partition.parents[nodes]]
            )
            equations[nodes] = np.linalg.solve(self._grams[nodes], pulled[..., None])[..., 0]
        equations[:, 0] += self._mean
        return equations

"""Linear models of a numeric column: one equation, or a model tree with one in each leaf."""

from dataclasses import dataclass, replace

import numpy as np

from weka_impute.learners.design import Design
from weka_impute.learners.interface import ROUND_ROWS, Learner, Predictor, Round
from weka_impute.learners.partition import Partition
from weka_impute.learners.sampling import relative_weights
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
        inputs, values = design(table.cells), table.cells[:, target]
        fit = _Fit(inputs, relative_weights(table), Partition.grow(inputs, values, self.depth), values)
        return LinearPredictor(design, fit.partition, fit.add(np.arange(len(table)), values))

    def rounds(self, table: Table, target: int, jobs: int) -> Round:
        """The first round's splits stay for the visit; every round solves the equations again."""
        inputs = self._design(table, target)(table.cells)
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

    def _design(self, table: Table, target: int) -> Design:
        return replace(self.design, target=target) if self.design else Design.fit(table, target)


@dataclass(frozen=True, eq=False)
class RobustLearner(Learner):
    """A regression that discounts outliers: least absolute deviations, refined with Tukey's bisquare."""

    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        design = Design.fit(table, target)
        inputs, values, everyone = design(table.cells), table.cells[:, target], np.arange(len(table))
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
        return LinearPredictor(design, root, equations)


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

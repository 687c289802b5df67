"""A batch of networks with one tanh layer and linear outputs, and their loss on a training set.

Each row of a weights array is one network, so that folds and random starts train side by side.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.table import Floats, Ints, Mask

Reals = NDArray[np.floating[Any]]


@dataclass(frozen=True)
class Shape:
    """The sizes of the three layers."""

    inputs: int
    hidden: int
    outputs: int

    @property
    def size(self) -> int:
        """The number of weights.

        >>> Shape(95, 15, 95).size
        2960
        """
        return (self.inputs + 1) * self.hidden + (self.hidden + 1) * self.outputs

    def split(self, weights: Reals) -> tuple[Reals, Reals]:
        """Views of the two layers, each as (networks, sources + 1, units), with the biases last."""
        count, cut = len(weights), (self.inputs + 1) * self.hidden
        return (
            weights[:, :cut].reshape(count, self.inputs + 1, self.hidden),
            weights[:, cut:].reshape(count, self.hidden + 1, self.outputs),
        )

    def forward(self, weights: Reals, inputs: Reals) -> tuple[Reals, Reals]:
        """The hidden units' values and the outputs, each as (networks, rows, units)."""
        first, second = self.split(weights)
        hidden = inputs @ first[:, :-1]
        hidden += first[:, -1:]
        np.tanh(hidden, out=hidden)
        outputs = hidden @ second[:, :-1]
        outputs += second[:, -1:]
        return hidden, outputs


def join(first: Reals, second: Reals) -> Reals:
    """The inverse of `Shape.split`."""
    return np.concatenate([first.reshape(len(first), -1), second.reshape(len(second), -1)], axis=1)


def with_ones(values: Reals) -> Reals:
    """The values followed by the constant that a bias multiplies."""
    return np.concatenate([values, np.ones((*values.shape[:-1], 1), values.dtype)], axis=-1)


def nguyen_widrow(shape: Shape, inputs: Reals, rng: np.random.Generator) -> Floats:
    """One network whose hidden units' steep parts are spread evenly over the range of the inputs."""
    length = 0.7 * shape.hidden ** (1 / shape.inputs)
    directions = rng.uniform(-1, 1, (shape.inputs, shape.hidden))
    directions *= length / np.linalg.norm(directions, axis=0)
    biases = length * np.linspace(-1, 1, shape.hidden) * np.sign(directions[0])
    low, high = inputs.min(axis=0), inputs.max(axis=0)
    slopes = directions * (2 / np.where(high > low, high - low, 2))[:, None]
    first = np.vstack([slopes, biases - (low + high) / 2 @ slopes])
    second = rng.uniform(-1, 1, (shape.hidden + 1, shape.outputs)) / np.sqrt(shape.hidden)
    return np.concatenate([first.ravel(), second.ravel()])


@dataclass(frozen=True, eq=False)
class TrainingSet:
    """What networks learn from. All values are finite: a target that is not known has importance 0.

    The loss is the mean of the squared errors, weighted by `importance`, plus `decay` times the sum of the
    squared weights.
    """

    inputs: Reals
    targets: Reals
    importance: Reals  # shaped like the targets
    decay: float = 0.0

    def __len__(self) -> int:
        return len(self.inputs)

    def shape(self, hidden: int) -> Shape:
        return Shape(self.inputs.shape[1], hidden, self.targets.shape[1])

    def take(self, rows: slice) -> "TrainingSet":
        return TrainingSet(self.inputs[rows], self.targets[rows], self.importance[rows], self.decay)

    @cached_property
    def is_even(self) -> bool:
        """Whether the outputs of each row matter equally, as they do when the targets are complete."""
        return bool((self.importance == self.importance[:, :1]).all())

    @cached_property
    def span(self) -> tuple[Reals, Reals]:
        """An orthonormal basis of the input rows (with the bias's 1), and the rows' coordinates in it."""
        left, sizes, right = np.linalg.svd(with_ones(self.inputs), full_matrices=False)
        kept = sizes > 1e-12 * sizes[0]
        return right[kept].T, left[:, kept] * sizes[kept]


@dataclass(frozen=True, eq=False)
class Objective:
    """The loss of a batch of networks. Each may see its own training rows, as in cross-validation."""

    data: TrainingSet
    shape: Shape
    importance: Reals  # (networks, rows, outputs), or (1, rows, outputs) if all see the same rows
    totals: Reals  # its sum for each network

    @classmethod
    def of(cls, data: TrainingSet, hidden: int, rows: Mask | None = None) -> "Objective":
        """`rows` is (networks, rows), and true where a network sees a row."""
        importance = data.importance[None] if rows is None else data.importance * rows[:, :, None]
        totals = importance.sum(axis=(1, 2))
        return cls(data, data.shape(hidden), importance, np.where(totals > 0, totals, 1))

    def take(self, networks: Ints) -> "Objective":
        """The objective of some of the networks, given in rising order."""
        if len(self.totals) in (1, len(networks)):
            return self
        return replace(self, importance=self.importance[networks], totals=self.totals[networks])

    def loss(self, weights: Reals) -> Reals:
        errors = self.shape.forward(weights, self.data.inputs)[1]
        errors -= self.data.targets
        return self._loss(weights, errors, errors * self.importance)

    def loss_and_gradient(self, weights: Reals) -> tuple[Reals, Reals]:
        hidden, errors = self.shape.forward(weights, self.data.inputs)
        errors -= self.data.targets
        weighted = errors * self.importance
        gradient = np.empty_like(weights)
        first, second = self.shape.split(gradient)
        ones = np.ones((1, len(self.data)), weights.dtype)
        np.matmul(hidden.mT, weighted, out=second[:, :-1])
        np.matmul(ones, weighted, out=second[:, -1:])
        deltas = weighted @ self.shape.split(weights)[1][:, :-1].mT
        hidden *= hidden
        deltas *= np.subtract(1, hidden, out=hidden)
        np.matmul(self.data.inputs.T, deltas, out=first[:, :-1])
        np.matmul(ones, deltas, out=first[:, -1:])
        gradient *= 2 / self.totals[:, None]
        gradient += 2 * self.data.decay * weights
        return self._loss(weights, errors, weighted), gradient

    def _loss(self, weights: Reals, errors: Reals, weighted: Reals) -> Reals:
        squares = np.vecdot(errors.reshape(len(weights), -1), weighted.reshape(len(weights), -1))
        return squares / self.totals + self.data.decay * np.vecdot(weights, weights)

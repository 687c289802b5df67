"""The Levenberg-Marquardt step, without the Jacobian.

The Jacobian J has a row for every cell of the training set, but with one hidden layer J'J is built from small
products. Three facts make the exact step cheap:

1. An output's weights touch that output alone, so they form small blocks, which are eliminated first.
2. The derivative of output j by the weight from input i to unit h is W[h, j] * slope[h] * input[i], so the
   sum over the outputs is taken before the sum over the rows.
3. The errors move the first layer only within the span of the input rows, which is small on a short table.
"""

from dataclasses import dataclass

import numpy as np

from weka_impute.neural.network import Objective, Reals, Shape, join, with_ones
from weka_impute.table import Ints


@dataclass(frozen=True, eq=False)
class Curvature:
    """J'J of a batch of networks, in blocks. If the training set is even, all outputs share one group."""

    shape: Shape
    basis: Reals  # (inputs + 1, rank)
    outgoing: Reals  # (networks, hidden, outputs): the second layer without its biases
    first: Reals  # (networks, hidden * rank, hidden * rank)
    cross: Reals  # (networks, groups, hidden + 1, hidden * rank), before the factor from `outgoing`
    second: Reals  # (networks, groups, hidden + 1, hidden + 1)

    @classmethod
    def at(cls, objective: Objective, weights: Reals) -> "Curvature":
        shape, data = objective.shape, objective.data
        basis, inputs = data.span
        hidden = shape.forward(weights, data.inputs)[0]
        outgoing = shape.split(weights)[1][:, :-1]
        slopes, sources = 1 - hidden**2, with_ones(hidden)
        importance = objective.importance[:, :, :1] if data.is_even else objective.importance
        weighted = _outer(importance, sources).mT
        effects = _outer(slopes, inputs)
        groups = (len(weights), importance.shape[2], shape.hidden + 1, -1)
        cross, second = (weighted @ effects).reshape(groups), (weighted @ sources).reshape(groups)
        if data.is_even:
            effects *= np.sqrt(importance)
            first = _times_overlap(effects.mT @ effects, outgoing)
        else:
            first = _uneven_first(importance, outgoing, slopes, inputs)
        return cls(shape, basis, outgoing, first, cross, second)

    def take(self, networks: Ints) -> "Curvature":
        if len(networks) == len(self.first):
            return self
        blocks = (block[networks] for block in (self.outgoing, self.first, self.cross, self.second))
        return Curvature(self.shape, self.basis, *blocks)

    def solve(self, right_side: Reals, damping: Reals) -> Reals:
        """The x of (J'J + damping * I) x = right_side, for each network."""
        count, rank = len(damping), self.basis.shape[1]
        side_one, side_two = self.shape.split(right_side)
        damped = self.second + damping[:, None, None, None] * np.eye(self.shape.hidden + 1)
        whiten = np.linalg.inv(np.linalg.cholesky(damped))
        cross = whiten @ self.cross
        side_two = whiten @ side_two.mT[..., None]
        factors = np.repeat(self.outgoing.mT, rank, axis=2)[:, :, None]
        spanned = self.basis.T @ side_one
        side = spanned.mT.reshape(count, -1) - (factors * (side_two.mT @ cross)).sum(axis=(1, 2))
        reduced = self._eliminate(cross, factors)
        reduced.reshape(count, -1)[:, :: side.shape[1] + 1] += damping[:, None]
        step = np.linalg.solve(reduced, side[..., None])
        step_two = whiten.mT @ (side_two - cross @ (factors.mT * step[:, None]))
        outside = (side_one - self.basis @ spanned) / damping[:, None, None]
        return join(self.basis @ step.reshape(count, -1, rank).mT + outside, step_two[..., 0].mT)

    def _eliminate(self, cross: Reals, factors: Reals) -> Reals:
        """The first layer's block once the second layer is solved for: the Schur complement."""
        if cross.shape[1] == 1:
            explained = _times_overlap(cross[:, 0].mT @ cross[:, 0], self.outgoing)
        else:
            stacked = (cross * factors).reshape(len(cross), -1, cross.shape[3])
            explained = stacked.mT @ stacked
        return np.subtract(self.first, explained, out=explained)


def curvature_cells(shape: Shape, rows: int, even: bool) -> int:
    """About how many numbers one network's `Curvature` holds at its peak."""
    rank = min(rows, shape.inputs + 1)
    unknowns, sources = shape.hidden * rank, (1 if even else shape.outputs) * (shape.hidden + 1)
    pairs = 0 if even else rows * (rank**2 + 2 * shape.hidden**2)
    return 4 * unknowns**2 + 4 * unknowns * sources + rows * (unknowns + sources) + pairs


def _outer(left: Reals, right: Reals) -> Reals:
    """The products of every pair of entries along the last axes, flattened."""
    products = left[..., :, None] * right[..., None, :]
    return products.reshape(*products.shape[:-2], -1)


def _times_overlap(block: Reals, outgoing: Reals) -> Reals:
    """Multiply the part of `block` for each pair of hidden units by the product of their outgoing weights."""
    count, hidden = outgoing.shape[:2]
    overlap = np.repeat(outgoing @ outgoing.mT, block.shape[1] // hidden, axis=2)
    block.reshape(count, hidden, -1, block.shape[2])[...] *= overlap[:, :, None]
    return block


def _uneven_first(importance: Reals, outgoing: Reals, slopes: Reals, inputs: Reals) -> Reals:
    """The first layer's block, from one product over the unordered pairs of units and of inputs."""
    count, hidden, rank = len(slopes), slopes.shape[2], inputs.shape[1]
    one, other, position = _pairs(hidden)
    units = importance @ (outgoing[:, one] * outgoing[:, other]).mT
    units *= slopes.take(one, axis=2) * slopes.take(other, axis=2)
    one, other, input_position = _pairs(rank)
    sums = units.mT @ (inputs.take(one, axis=1) * inputs.take(other, axis=1))
    block = sums.take(input_position, axis=2).take(position, axis=1)
    return block.swapaxes(2, 3).reshape(count, hidden * rank, hidden * rank)


def _pairs(count: int) -> tuple[Ints, Ints, Ints]:
    """The two members of each unordered pair, and a square table of the pairs' positions."""
    one, other = np.triu_indices(count)
    position = np.empty((count, count), np.intp)
    position[one, other] = position[other, one] = np.arange(len(one))
    return one, other, position

"""A trained network, and the coding between a table's cells and a network's units."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weka_impute.learners.encoding import Encoding
from weka_impute.learners.rowwise import ordered_product
from weka_impute.neural.network import Reals, Shape, TrainingSet
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Mask, Table

GAP = -1.0


@dataclass(frozen=True, eq=False)
class Perceptron(Stored):
    """The paper's network. It reads min-max scaled numbers and one dummy per label, with -1 for a gap."""

    encoding: Encoding
    reads: Mask  # the columns of the table that are inputs
    fills: Mask  # those that are outputs
    first: Floats  # (inputs + 1, hidden), the biases last
    second: Floats  # (hidden + 1, outputs)

    def predict(self, cells: Floats) -> Floats:
        """A value for every cell of the columns that it fills, and NaN in the others."""
        owners = self.encoding.owners
        inputs = np.nan_to_num(self.encoding.encode(cells)[:, self.reads[owners]], nan=GAP)
        hidden = np.tanh(ordered_product(inputs.clip(-1e100, 1e100), self.first[:-1]) + self.first[-1])
        return _decode(self.encoding, self.fills, ordered_product(hidden, self.second[:-1]) + self.second[-1])


@dataclass(frozen=True, eq=False)
class Coding:
    """The units that a network is trained in: the paper's, or centred and rescaled ones that train faster.

    Each array has an entry for every column of the encoded table. The change of units is affine, so
    `perceptron` folds it into the weights, and what comes out is the paper's network in either case.
    """

    encoding: Encoding
    reads: Mask
    fills: Mask
    input_centre: Floats
    input_scale: Floats
    gap: Floats  # what a gap becomes; for a number it must be the image of -1
    output_centre: Floats
    output_scale: Floats

    @classmethod
    def paper(cls, table: Table, block: Mask | None = None) -> "Coding":
        """All columns in and out; or, for the monotone variant, the `block` out and the others in."""
        encoding, every = Encoding.min_max(table), np.ones(len(table.attributes), bool)
        reads, fills = (every, every) if block is None else (~block, block)
        zeros, ones = np.zeros(encoding.width), np.ones(encoding.width)
        return cls(encoding, reads, fills, zeros, ones, GAP * ones, zeros, ones)

    def conditioned(self, table: Table) -> "Coding":
        """Units in which each column weighs about the same, and no gap dwarfs the other inputs."""
        mean, deviation = self.moments(table)
        labels = table.label_counts[self.encoding.owners]
        scale = np.where(labels > 0, 0.5, np.maximum(deviation, (mean - GAP) / 12))
        gap = np.where(labels > 0, -0.5 / np.sqrt(np.maximum(labels, 1)), (GAP - mean) / scale)
        offset = table.gaps.mean(axis=0)[self.encoding.owners] * gap
        return replace(
            self,
            input_centre=mean + offset * scale,
            input_scale=scale,
            gap=gap - offset,
            output_centre=mean,
            output_scale=np.where(labels > 0, np.sqrt(0.5), deviation),
        )

    def moments(self, table: Table) -> tuple[Floats, Floats]:
        """The weighted mean and standard deviation of each encoded column's observed values."""
        coded = self.encoding.encode(table.cells)
        gaps = np.isnan(coded)
        totals = np.maximum(table.row_weights @ ~gaps, 1e-300)
        coded[gaps] = 0
        mean = table.row_weights @ coded / totals
        variance = table.row_weights @ np.square(coded, out=coded) / totals - mean**2
        return mean, np.sqrt(np.maximum(variance, 1e-6))

    @cached_property
    def input_columns(self) -> Ints:
        return np.flatnonzero(self.reads[self.encoding.owners])

    @cached_property
    def output_columns(self) -> Ints:
        return np.flatnonzero(self.fills[self.encoding.owners])

    def shape(self, hidden: int) -> Shape:
        return Shape(len(self.input_columns), hidden, len(self.output_columns))

    def inputs(self, cells: Floats) -> Floats:
        coded = (self.encoding.encode(cells) - self.input_centre) / self.input_scale
        return np.where(np.isnan(coded), self.gap, coded).take(self.input_columns, axis=1)

    def targets(self, cells: Floats) -> Floats:
        """With 0 where the cell is not known."""
        coded = (self.encoding.encode(cells) - self.output_centre) / self.output_scale
        return np.nan_to_num(coded.take(self.output_columns, axis=1))

    def per_output(self, values: Reals) -> Reals:
        """A value for each cell of the table, repeated for each of its outputs."""
        return values.take(self.encoding.owners[self.output_columns], axis=1)

    def training_set(self, true: Table, perturbed: Table) -> TrainingSet:
        """The paper's training set: give back every known cell of `true` from the same row of `perturbed`."""
        importance = self.per_output(~true.gaps * true.row_weights[:, None])
        return TrainingSet(self.inputs(perturbed.cells), self.targets(true.cells), importance)

    def cells(self, outputs: Reals) -> Floats:
        """The table's cells for a network's outputs."""
        columns = self.output_columns
        coded = outputs * self.output_scale[columns] + self.output_centre[columns]
        return _decode(self.encoding, self.fills, coded)

    def perceptron(self, weights: Reals, hidden: int) -> Perceptron:
        """One network's weights, in the paper's units."""
        first, second = (layer[0] for layer in self.shape(hidden).split(weights[None].astype(np.float64)))
        second = second * self.output_scale[self.output_columns]
        second[-1] += self.output_centre[self.output_columns]
        return Perceptron(self.encoding, self.reads, self.fills, self._first_layer(first), second)

    def _first_layer(self, trained: Floats) -> Floats:
        columns = self.input_columns
        slopes = trained[:-1] / self.input_scale[columns, None]
        bias = trained[-1] - self.input_centre[columns] @ slopes
        for column in np.flatnonzero(self.reads & (self.encoding.label_counts > 0)):
            own = self.encoding.owners[columns] == column
            # Dummies sum to 1, so a constant can move from their weights to the bias. That changes only what
            # a gap adds, and one choice makes dummies of -1 add what the gap did in training.
            standing = (
                self.gap[columns[own]] * self.input_scale[columns[own]] + self.input_centre[columns[own]]
            )
            moved = (standing - GAP) @ slopes[own] / (own.sum() + 1)
            slopes[own] -= moved
            bias += moved
        return np.vstack([slopes, bias])


def _decode(encoding: Encoding, fills: Mask, outputs: Floats) -> Floats:
    coded = np.zeros((len(outputs), encoding.width))
    coded[:, fills[encoding.owners]] = outputs
    cells = encoding.decode(coded)
    low, numeric = encoding.shift, encoding.label_counts == 0
    np.clip(cells, low, low + encoding.scale, out=cells, where=numeric)
    return np.where(fills, cells, np.nan)

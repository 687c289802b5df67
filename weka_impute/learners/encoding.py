"""A mixed table as a plain matrix: scaled numbers, and one 0/1 column for each label."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Table


@dataclass(frozen=True, eq=False)
class Encoding(Stored):
    """Maps a numeric cell to (value - shift) / scale and a label to its dummies. A gap is NaN in all."""

    label_counts: Ints
    shift: Floats
    scale: Floats

    @classmethod
    def standard(cls, table: Table) -> "Encoding":
        """Numbers get mean 0 and standard deviation 1."""
        ranged = cls.min_max(table)
        # Moments of the cells scaled to 0..1 cannot overflow, whatever their size.
        unit = (table.cells - ranged.shift) / ranged.scale
        mean, deviation = np.nanmean(unit, axis=0), np.nanstd(unit, axis=0)
        scale = np.where(deviation > 0, deviation * ranged.scale, 1.0)
        return cls(table.label_counts, ranged.shift + mean * ranged.scale, scale)

    @classmethod
    def min_max(cls, table: Table) -> "Encoding":
        """Numbers run from 0 to 1."""
        low, high = np.nanmin(table.cells, axis=0), np.nanmax(table.cells, axis=0)
        return cls(table.label_counts, low, np.where(high > low, high - low, 1.0))

    @cached_property
    def starts(self) -> Ints:
        """Column j of the table is columns `starts[j]:starts[j + 1]` of the matrix."""
        return np.concatenate([[0], np.cumsum(np.maximum(self.label_counts, 1))])

    @cached_property
    def owners(self) -> Ints:
        """For each column of the matrix, the column of the table that it comes from."""
        return np.repeat(np.arange(len(self.label_counts)), np.diff(self.starts))

    @property
    def width(self) -> int:
        return int(self.starts[-1])

    def encode(self, cells: Floats) -> Floats:
        spread = np.take(cells, self.owners, axis=1)
        matrix = (spread - self.shift[self.owners]) / self.scale[self.owners]
        labels = np.arange(self.width) - self.starts[self.owners]
        np.copyto(matrix, spread == labels, where=(self.label_counts[self.owners] > 0) & ~np.isnan(spread))
        return matrix

    def decode(self, matrix: Floats) -> Floats:
        """Cells again; a nominal cell gets the label with the largest dummy."""
        cells = matrix[:, self.starts[:-1]] * self.scale + self.shift
        for column in np.flatnonzero(self.label_counts):
            cells[:, column] = matrix[:, self.starts[column] : self.starts[column + 1]].argmax(axis=1)
        return cells

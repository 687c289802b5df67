"""A mixed table as a matrix of full rank and bounded width, for linear models."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.learners.encoding import Encoding
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Table

# Conditioning costs the cube of the smaller of a row's observed and missing parts. So one column may be
# wide, while the others share an allowance, in which each is sure of a few dummies.
_WIDEST_COLUMN = 512
_SHARED_DUMMIES = 256
_ASSURED_DUMMIES = 8
# New rows may lie absurdly far out; their squares must stay finite.
_FARTHEST = 1e9


@dataclass(frozen=True, eq=False)
class Coordinates(Stored):
    """Standardised numbers, and a dummy for every label but a column's rarest, which the others imply.

    Where there are too many labels, several rare ones go without a dummy and count as one.
    """

    encoding: Encoding
    kept: Ints  # the columns of the encoding's matrix that are coordinates, ascending
    remainder: Floats  # for each of its other columns, the label's share of what the dummies leave

    def __post_init__(self) -> None:
        fits = (np.diff(self.kept, prepend=-1, append=self.encoding.width) > 0).all()
        if not fits or not np.diff(self.starts).all():
            raise ImputeError("the model is damaged: its coordinates do not fit its columns")

    @classmethod
    def of(cls, table: Table) -> "Coordinates":
        encoding = Encoding.standard(table)
        remainder = np.zeros(encoding.width)
        for column, dummies in enumerate(_allot(np.maximum(table.label_counts - 1, 0))):
            if dummies:
                labels = table.cells[:, column]
                known = labels[~np.isnan(labels)].astype(np.intp)
                counts = np.bincount(known, minlength=table.label_counts[column]) + 1e-9
                rare = np.argsort(-counts, kind="stable")[dummies:]
                remainder[encoding.starts[column] + rare] = counts[rare] / counts[rare].sum()
        return cls(encoding, np.flatnonzero(remainder == 0), remainder)

    @property
    def width(self) -> int:
        return len(self.kept)

    @cached_property
    def owners(self) -> Ints:
        """For each coordinate, the column of the table that it comes from."""
        return self.encoding.owners[self.kept]

    @cached_property
    def starts(self) -> Ints:
        """Column j of the table is coordinates `starts[j]:starts[j + 1]`."""
        return np.searchsorted(self.owners, np.arange(len(self.encoding.label_counts) + 1))

    @cached_property
    def noise(self) -> Floats:
        """The covariance of equal noise on every number and label: a ridge that favours no label."""
        nominal = self.encoding.label_counts[self.owners] > 0
        together = (self.owners[:, None] == self.owners) & nominal
        return np.eye(self.width) - together / (np.diff(self.starts)[self.owners] + 1)

    def encode(self, cells: Floats) -> Floats:
        """A C-ordered matrix in which a gap is NaN in all its coordinates."""
        encoding = self.encoding
        nominal = encoding.label_counts > 0
        with np.errstate(over="ignore"):
            scaled = (cells - np.where(nominal, 0, encoding.shift)) / np.where(nominal, 1, encoding.scale)
        matrix = np.take(scaled.clip(-_FARTHEST, _FARTHEST), self.owners, axis=1)
        if nominal.any():
            labels = self.kept - encoding.starts[self.owners]
            # Times 0 keeps the gaps.
            matrix = np.where(nominal[self.owners], matrix * 0 + (matrix == labels), matrix)
        return np.ascontiguousarray(matrix)

    def expand(self, matrix: Floats) -> Floats:
        """Coordinates in the layout of the encoding's matrix, with a score for every label."""
        if self.width == self.encoding.width:
            return matrix
        left = 1 - np.add.reduceat(matrix, self.starts[:-1], axis=1)
        expanded = np.take(left, self.encoding.owners, axis=1) * self.remainder
        expanded[:, self.kept] = matrix
        return expanded

    def decode(self, matrix: Floats) -> Floats:
        """Cells again; a nominal cell gets the label with the largest score."""
        cells = matrix[:, self.starts[:-1]] * self.encoding.scale + self.encoding.shift
        for column, labels, share in self._contenders:
            dummies = matrix[:, self.starts[column] : self.starts[column + 1]]
            left = 1 - dummies.cumsum(axis=1)[:, -1:]
            cells[:, column] = labels[np.hstack([dummies, left * share]).argmax(axis=1)]
        return cells

    @cached_property
    def _contenders(self) -> list[tuple[int, Ints, float]]:
        """Per nominal column, the labels with a dummy and then the commonest other, and that one's share."""
        found = []
        for column in np.flatnonzero(self.encoding.label_counts).tolist():
            start, stop = self.encoding.starts[column : column + 2]
            shares, kept = (
                self.remainder[start:stop],
                self.kept[self.starts[column] : self.starts[column + 1]],
            )
            found.append((column, np.append(kept - start, shares.argmax()), shares.max()))
        return found


def observed_mean(rows: Floats, weights: Floats) -> Floats:
    """Each coordinate's weighted mean over the rows that have it; 0 if none has."""
    gaps = np.isnan(rows)
    return weights @ np.where(gaps, 0, rows) / (weights @ ~gaps).clip(1e-300)


def _allot(wanted: Ints) -> Ints:
    """How many dummies each column gets."""
    widest = wanted.argmax()
    others = np.delete(wanted, widest)
    limit = _SHARED_DUMMIES
    while limit > _ASSURED_DUMMIES and np.minimum(others, limit).sum() > _SHARED_DUMMIES:
        limit -= 1
    return np.insert(np.minimum(others, limit), widest, min(wanted[widest], _WIDEST_COLUMN))

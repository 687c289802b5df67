"""A mixed table as a plain matrix of coordinates: scaled numbers, and 0/1 dummies for labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weka_impute.learners.rowwise import row_sums
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Mask, Table

# Conditioning costs the cube of the smaller of a row's observed and missing parts. So one column may be
# wide, while the others share an allowance, in which each is sure of a few dummies.
_WIDEST_COLUMN = 512
_SHARED_DUMMIES = 256
_ASSURED_DUMMIES = 8
# New rows may lie absurdly far out; their squares must stay finite.
_FARTHEST = 1e9
_AFFINITY_COLUMNS = 128  # at a time


@dataclass(frozen=True, eq=False)
class Encoding(Stored):
    """Maps a number to (value - shift) / scale and a label to dummies. A gap is NaN in all its coordinates.

    Choose a scale, and then, if the model needs them, fewer dummies and a centre:

    >>> from weka_impute.table import Attribute
    >>> table = Table([[0, 0], [4, 0], [8, 1]], (Attribute("x"), Attribute("c", "nominal", "ab")))
    >>> Encoding.min_max(table).encode(table.cells)[1].tolist()
    [0.5, 1.0, 0.0]
    >>> Encoding.standard(table).full_rank(table).encode(table.cells)[1].tolist()
    [0.0, 1.0]
    """

    label_counts: Ints
    shift: Floats
    scale: Floats
    # For each coordinate of `full`: 0 if it is kept, and else its label's share of what the dummies leave.
    remainder: Floats | None = None
    centre: Floats | None = None  # taken off each coordinate
    limit: float = np.inf  # of a scaled number's size

    def __post_init__(self) -> None:
        if self.remainder is not None and not (
            self.remainder.shape == (self.full.width,) and (self.starts[1:] > self.starts[:-1]).all()
        ):
            raise ValueError("its coordinates do not fit its columns")

    @classmethod
    def min_max(cls, table: Table) -> "Encoding":
        """Numbers run from 0 to 1."""
        low, high = np.nanmin(table.cells, axis=0), np.nanmax(table.cells, axis=0)
        return cls(table.label_counts, low, np.where(high > low, high - low, 1.0))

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
    def robust(cls, table: Table, limit: float = _FARTHEST) -> "Encoding":
        """Numbers get median 0, and a scale that a few wild values do not set."""
        shift, scale = np.zeros(len(table.names)), np.ones(len(table.names))
        for column in np.flatnonzero(table.label_counts == 0):
            values = table.cells[~np.isnan(table.cells[:, column]), column]
            shift[column] = _middle(values)
            away = np.abs(values / 2 - shift[column] / 2)  # halves, since a difference may overflow
            reach = away.max() or 1.0
            deviation = np.sqrt(np.mean(np.square(away / reach))) * reach
            scale[column] = 2 * (min(deviation, _middle(np.append(away[away > 0], reach)) * 4, 8e307) or 0.5)
        return cls(table.label_counts, shift, scale, limit=limit)

    @classmethod
    def for_regression(cls, table: Table) -> "Encoding":
        """Standardised and centred. A constant or empty column is silenced, whatever it holds later."""
        known = ~table.gaps
        counts = np.maximum(known.sum(axis=0), 1)
        mean = np.where(known, table.cells / counts, 0).sum(axis=0)
        offsets = np.where(known, table.cells - mean, 0)
        reach = np.abs(offsets).max(axis=0)
        varies = reach > 1e-12 * np.abs(mean)
        deviation = reach * np.sqrt(np.square(offsets / np.where(varies, reach, 1)).sum(axis=0) / counts)
        return cls(table.label_counts, mean, np.where(varies, deviation, np.inf)).centred(table)

    def full_rank(self, table: Table, most: int | None = None) -> "Encoding":
        """Without a dummy for a column's rarest label, which the others imply.

        A column gets at most `most` dummies, or by default its share of an allowance for the table. Where
        there are more labels, the rare ones count as one.
        """
        remainder, wanted = np.zeros(self.width), np.maximum(self.label_counts - 1, 0)
        for column, dummies in enumerate(_allot(wanted) if most is None else np.minimum(wanted, most)):
            if dummies:
                labels = table.cells[:, column]
                counts = np.bincount(labels[~np.isnan(labels)].astype(np.intp), minlength=wanted[column] + 1)
                if most is not None:
                    dummies = np.clip(np.count_nonzero(counts) - 1, 1, dummies)
                rare = np.argsort(-counts, kind="stable")[dummies:]
                shares = counts[rare] + 1e-9
                remainder[self.starts[column] + rare] = shares / shares.sum()
        return replace(self, remainder=remainder, limit=min(self.limit, _FARTHEST))

    def centred(self, table: Table, numbers: bool = True) -> "Encoding":
        """Each dummy, and unless told otherwise each number, less its mean in the table."""
        means = observed_mean(self.encode(table.cells))
        return replace(self, centre=np.where(self.dummies | numbers, means, 0))

    def select(self, columns: Ints | Sequence[int]) -> "Encoding":
        """The encoding of some columns, in this order."""

        def pick(values: Floats | None, starts: Ints) -> Floats | None:
            spans = (slice(starts[column], starts[column + 1]) for column in columns)
            return None if values is None else np.concatenate([values[:0], *(values[at] for at in spans)])

        own = np.asarray(columns, np.intp)
        counts, centre = self.label_counts[own], pick(self.centre, self.starts)
        remainder = pick(self.remainder, self.full.starts) if np.count_nonzero(counts) else None
        return Encoding(counts, self.shift[own], self.scale[own], remainder, centre, self.limit)

    @cached_property
    def full(self) -> "Encoding":
        """With a dummy for every label, and no centre."""
        return Encoding(self.label_counts, self.shift, self.scale, limit=self.limit)

    @cached_property
    def kept(self) -> Ints:
        """Each coordinate's position among those of `full`."""
        return np.arange(self.width) if self.remainder is None else (self.remainder == 0).nonzero()[0]

    @cached_property
    def starts(self) -> Ints:
        """Column j of the table is coordinates `starts[j]:starts[j + 1]`."""
        if self.remainder is None:
            return np.concatenate([[0], np.maximum(self.label_counts, 1).cumsum()])
        return self.kept.searchsorted(self.full.starts)

    @property
    def width(self) -> int:
        return int(self.starts[-1])

    @cached_property
    def owners(self) -> Ints:
        """For each coordinate, the column of the table that it comes from."""
        return np.arange(len(self.label_counts)).repeat(self.starts[1:] - self.starts[:-1])

    @cached_property
    def dummies(self) -> Mask:
        """Which coordinates stand for labels."""
        return self.label_counts[self.owners] > 0

    @cached_property
    def noise(self) -> Floats:
        """The covariance of equal noise on every number and label: a ridge that favours no label."""
        together = (self.owners[:, None] == self.owners) & self.dummies
        return np.eye(self.width) - together / (np.diff(self.starts)[self.owners] + 1)

    def scaled(self, cells: Floats) -> Floats:
        """The cells with their numbers scaled, and their labels as they are."""
        half, shift, scale = self._halved
        with np.errstate(over="ignore"):
            scaled = (cells * half - shift) / scale
        if self.limit == np.inf:
            return scaled
        return np.minimum(np.maximum(scaled, -self._limits, out=scaled), self._limits, out=scaled)

    def unscaled(self, scaled: Floats) -> Floats:
        half, shift, scale = self._halved
        return (scaled * scale + shift) / half

    def encode(self, cells: Floats) -> Floats:
        """A C-ordered matrix of coordinates."""
        matrix = np.take(self.scaled(cells), self.owners, axis=1)
        if self.dummies.any():
            labels = self.kept - self.full.starts[self.owners]
            np.copyto(matrix, matrix == labels, where=self.dummies & ~np.isnan(matrix))
        return matrix if self.centre is None else matrix - self.centre

    def expand(self, matrix: Floats) -> Floats:
        """Coordinates as those of `full`, and so with a score for every label."""
        matrix = matrix if self.centre is None else matrix + self.centre
        if self.remainder is None or self.width == self.full.width:
            return matrix
        if len(self.label_counts) == 1:
            expanded = (1 - row_sums(matrix)) * self.remainder
        else:
            left = 1 - np.add.reduceat(matrix, self.starts[:-1], axis=1)
            expanded = np.take(left, self.full.owners, axis=1) * self.remainder
        expanded[:, self.kept] = matrix
        return expanded

    def decode(self, matrix: Floats) -> Floats:
        """Cells again; a nominal cell gets the label with the largest score."""
        matrix = matrix if self.centre is None else matrix + self.centre
        cells = self.unscaled(matrix[:, self.starts[:-1]])
        for column in np.flatnonzero(self.label_counts):
            own = slice(*self.starts[column : column + 2])
            scores, labels = matrix[:, own], self.kept[own] - self.full.starts[column]
            if self.remainder is not None:  # of the labels without a dummy, only the commonest can win
                shares = self.remainder[slice(*self.full.starts[column : column + 2])]
                scores = np.hstack([scores, (1 - scores.cumsum(axis=1)[:, -1:]) * shares.max()])
                labels = np.append(labels, shares.argmax())
            cells[:, column] = labels[scores.argmax(axis=1)]
        return cells

    def affinities(self, cells: Floats, columns: Ints | Sequence[int] | None = None) -> Floats:
        """How far the largest squared correlation of two columns' coordinates exceeds chance.

        It has a row for each of `columns`, by default all, and a column for each of the table's. Columns that
        were put together for a chance likeness would show it in held-out rows too, and so mislead a model.
        """
        matrix = self.encode(cells)
        matrix = np.nan_to_num(matrix - observed_mean(matrix))
        matrix /= np.linalg.norm(matrix, axis=0) + 1e-30
        asked = np.arange(len(self.label_counts)) if columns is None else np.asarray(columns)
        found = []
        for part in np.array_split(asked, len(asked) // _AFFINITY_COLUMNS + 1):
            spans = [np.arange(*self.starts[column : column + 2]) for column in part]
            # As float32, the last bits that BLAS varies are gone.
            squares = np.square(matrix[:, np.concatenate(spans)].T @ matrix).astype(np.float32)
            squares = np.maximum.reduceat(squares, np.cumsum([0, *map(len, spans[:-1])]), axis=0)
            found.append(np.maximum.reduceat(squares, self.starts[:-1], axis=1))
        return np.maximum(np.concatenate(found) - np.float32(2 * np.log(self.width) / len(matrix)), 0)

    @cached_property
    def _limits(self) -> Floats:
        return np.where(self.label_counts, np.inf, self.limit)

    @cached_property
    def _halved(self) -> tuple[Floats, Floats, Floats]:
        """A factor, and the shift and scale times it. Halving is exact, and lets no difference overflow."""
        shift, scale = np.where(self.label_counts, 0, self.shift), np.where(self.label_counts, 1, self.scale)
        half = np.where(scale > 1, 0.5, 1.0)
        return half, shift * half, scale * half


def observed_mean(rows: Floats, weights: Floats | None = None) -> Floats:
    """Each coordinate's mean over the rows that have it; 0 if none has."""
    gaps = np.isnan(rows)
    if weights is None:
        return np.nansum(rows, axis=0) / np.maximum((~gaps).sum(axis=0), 1)
    return weights @ np.where(gaps, 0, rows) / (weights @ ~gaps).clip(1e-300)


def _middle(values: Floats) -> float:
    return float(np.sort(values)[len(values) // 2])  # `partition` is several times slower among ties


def _allot(wanted: Ints) -> Ints:
    """How many dummies each column gets."""
    widest = wanted.argmax()
    others = np.delete(wanted, widest)
    limit = _SHARED_DUMMIES
    while limit > _ASSURED_DUMMIES and np.minimum(others, limit).sum() > _SHARED_DUMMIES:
        limit -= 1
    return np.insert(np.minimum(others, limit), widest, min(wanted[widest], _WIDEST_COLUMN))

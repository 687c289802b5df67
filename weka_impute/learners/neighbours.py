"""Exact nearest neighbours among rows that have gaps themselves."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weka_impute.errors import ImputeError
from weka_impute.learners.encoding import Encoding
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Mask, Table

# New rows may lie absurdly far out; sums of their squares must stay finite in single precision.
_FARTHEST = 1e15
_SQUARED_MISMATCH = 2.0  # two dummies differ by 1
_DAMAGED = "the model is damaged: its donors do not fit its columns"


class Neighbours(NamedTuple):
    """A line for each search, nearest first. Where the donors run out, the distance is infinite."""

    donors: Ints
    distances: Floats


@dataclass(frozen=True, eq=False)
class Donors(Stored):
    """Training rows, and a distance to them over the cells that the asking row has.

    Each column adds its scaled difference or the square of it. Where the donor has a gap, the column adds
    what a random donor would on average. Leaving such columns out instead would make the donors that have
    least in common with a row look nearest to it.
    """

    cells: Floats
    weights: Floats
    label_counts: Ints
    scale: Floats
    squared: bool

    def __post_init__(self) -> None:
        shapes = self.cells.shape, self.scale.shape
        if (
            shapes != ((len(self.weights), len(self.label_counts)), self.label_counts.shape)
            or not self.cells.size
        ):
            raise ImputeError(_DAMAGED)

    @classmethod
    def euclidean(cls, table: Table, most: int | None, seed: int) -> "Donors":
        """Squared distance between standardised numbers and dummies."""
        return cls._of(table, Encoding.standard(table), True, most, seed)

    @classmethod
    def gower(cls, table: Table, most: int | None, seed: int) -> "Donors":
        """Absolute differences as shares of the range, and 1 for a different label."""
        return cls._of(table, Encoding.min_max(table), False, most, seed)

    @classmethod
    def _of(cls, table: Table, encoding: Encoding, squared: bool, most: int | None, seed: int) -> "Donors":
        # Ties go to the earlier donor, and files are often sorted.
        rows = np.random.default_rng(seed).permutation(sample_rows(table, most or len(table), seed))
        # Labels are spread out so that any two differ by more than the ceiling.
        scale = np.where(table.label_counts > 0, 0.25, encoding.scale)
        return cls(
            np.ascontiguousarray(table.cells[rows]),
            relative_weights(table)[rows],
            table.label_counts,
            scale,
            squared,
        )

    def values(self, donors: Ints, columns: Ints) -> Floats:
        """For each line of donors, their cells in that line's column."""
        return self.cells.take(donors * len(self.scale) + columns[:, None])

    def block_size(self, count: int) -> int:
        """How many rows to search at a time, for their neighbours to fit in a few megabytes."""
        return max(1, min(1024, 1_000_000 // (min(count, len(self.cells)) * len(self.scale) + 1)))

    def for_cells(self, cells: Floats, wanted: Mask, count: int, selves: Ints | None = None) -> Neighbours:
        """For each wanted cell, row by row, the nearest donors that have a value in its column.

        `selves` gives the positions of rows that are donors themselves, and must not find themselves.
        """
        # One shortlist serves all of a row's cells, unless too few of its donors have the column.
        shortlist = int((count + 2 * np.sqrt(count)) / max(self._observed_share, 0.3))
        return self._search(
            cells, np.column_stack([wanted, np.zeros(len(cells), bool)]), count, shortlist, selves
        )

    def for_rows(self, cells: Floats, count: int) -> Neighbours:
        """For each row, the nearest donors, whatever they lack."""
        wanted = np.zeros((len(cells), cells.shape[1] + 1), bool)
        wanted[:, -1] = True
        return self._search(cells, wanted, count, count, None)

    def _search(
        self, cells: Floats, wanted: Mask, count: int, shortlist: int, selves: Ints | None
    ) -> Neighbours:
        from weka_impute.learners.neighbours_kernels import search

        if count < 1 or cells.shape[1] != len(self.scale):
            raise ImputeError(_DAMAGED)
        rows = self._scaled(cells)
        shape = np.count_nonzero(wanted), min(count, len(self.cells))
        nearest, least = np.empty(shape, np.int64), np.empty(shape, np.float32)
        search(
            self._columns,
            rows,
            self._expected_terms(rows),
            np.where(self.label_counts > 0, self._mismatch, np.inf).astype(np.float32),
            self.squared,
            np.full(len(rows), -1) if selves is None else selves,
            np.ascontiguousarray(wanted),
            min(shortlist, len(self.cells)),
            nearest,
            least,
        )
        return Neighbours(nearest, least.astype(np.float64))

    @property
    def _mismatch(self) -> float:
        return _SQUARED_MISMATCH if self.squared else 1.0

    @cached_property
    def _observed_share(self) -> float:
        return float(np.mean(~np.isnan(self.cells)))

    @cached_property
    def _origin(self) -> Floats:
        """The medians, about which single precision loses nothing to an outlier."""
        ordered = np.sort(self.cells, axis=0)
        medians = ordered[(~np.isnan(ordered)).sum(axis=0) // 2, np.arange(ordered.shape[1])]
        return np.where(self.label_counts > 0, 0, np.nan_to_num(medians))

    def _scaled(self, cells: Floats) -> NDArray[np.float32]:
        with np.errstate(over="ignore"):
            scaled = (cells - self._origin) / self.scale
        return np.ascontiguousarray(scaled.clip(-_FARTHEST, _FARTHEST), dtype=np.float32)

    @cached_property
    def _columns(self) -> NDArray[np.float32]:
        return np.ascontiguousarray(self._scaled(self.cells).T)

    @cached_property
    def _marginals(self) -> list[tuple[Floats, Floats, float]]:
        """Each column's values in order, their running sums from 0, and their mean square."""
        marginals = []
        for column in np.sort(self._columns, axis=1).astype(np.float64):
            values = column[: max(np.searchsorted(column, np.nan), 1)]
            marginals.append((values, np.append(0, values.cumsum()), values @ values / len(values)))
        return marginals

    def _expected_terms(self, rows: NDArray[np.float32]) -> NDArray[np.float32]:
        terms = np.empty(rows.shape, np.float32)
        for column, (values, sums, mean_square) in enumerate(self._marginals):
            own, count = rows[:, column].astype(np.float64), len(values)
            if self.label_counts[column]:
                equal = np.searchsorted(values, own, "right") - np.searchsorted(values, own)
                terms[:, column] = self._mismatch * (1 - equal / count)
            elif self.squared:
                terms[:, column] = own * (own - 2 * sums[-1] / count) + mean_square
            else:
                below = np.searchsorted(values, own)
                terms[:, column] = (own * (2 * below - count) + sums[-1] - 2 * sums[below]) / count
        return np.fmax(terms, 0)  # NaN where no donor has the column, which then tells none apart


def vote(values: Floats, weights: Floats, nominal: Mask) -> Floats:
    """Each line's weighted mean or, where it is nominal, its weightiest label; NaN if it has no weight."""
    with np.errstate(invalid="ignore"):
        shares = weights / weights.sum(axis=1, keepdims=True)
    values = np.where(weights > 0, values, 0)
    votes = (values * shares).sum(axis=1)
    if nominal.any():
        labels = values[nominal].astype(np.intp)
        slots = labels + (labels.max() + 1) * np.arange(len(labels))[:, None]
        if labels.max() > 10 * labels.shape[1]:  # most slots would stay empty
            slots = np.unique(slots, return_inverse=True)[1]
        support = np.bincount(slots.ravel(), weights[nominal].ravel())[slots]
        # On a tie, the label of the nearer donor.
        votes[nominal] = labels[np.arange(len(labels)), support.argmax(axis=1)] + 0 * votes[nominal]
    return votes

"""Finds the factors of a designed experiment: columns whose combinations all occur equally often."""

from math import lgamma, log, prod
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.support import tally
from weka_impute.table import Floats, Ints, Mask

_FEWEST_ROWS, _MOST_ROWS = 12, 20_000
_MOST_LEVELS, _MOST_REPLICATES = 64, 12
_CANDIDATES, _STARTS, _MOST_GRIDS = 14, 4, 3
_UNEVEN = 2.5  # standard errors of chi-squared, beyond which columns are no part of a design
_SURE, _PER_TRY = 2.0, 1.7  # the log odds that are needed, and more for the logarithm of the tries
_EXCEPTION = 4.0  # the log odds against a row too many in its combination


class Grid(NamedTuple):
    """The combinations of some columns' levels, numbered in C order. Each has room for `replicates` rows."""

    columns: Ints
    levels: tuple[Floats, ...]
    replicates: int

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(map(len, self.levels))

    @property
    def size(self) -> int:
        return prod(self.shape)

    def covers(self, cells: Floats) -> Mask:
        """The rows whose factors are all levels or gaps."""
        pairs = zip(cells[:, self.columns].T, self.levels, strict=True)
        return np.all([np.isnan(values) | np.isin(values, levels) for values, levels in pairs], axis=0)

    def choices(self, cells: Floats) -> tuple[Ints, Ints]:
        """Each row with each combination that its factors allow, in order of both."""
        rows, combinations = np.arange(len(cells)), np.zeros(len(cells), np.intp)
        for column, levels in zip(self.columns, self.levels, strict=True):
            values = cells[rows, column]
            counts = np.where(np.isnan(values), len(levels), 1)
            firsts = np.where(np.isnan(values), 0, np.searchsorted(levels[:-1], values))
            starts = combinations * len(levels) + firsts - (np.cumsum(counts) - counts)
            rows, combinations = rows.repeat(counts), starts.repeat(counts) + np.arange(counts.sum())
        return rows, combinations


class _Crossing(NamedTuple):
    columns: tuple[int, ...]
    codes: Floats  # each row's combination; NaN if it lacks a factor
    counts: Ints  # of each combination

    @classmethod
    def of(cls, columns: tuple[int, ...], codes: Floats, size: int) -> "_Crossing":
        return cls(columns, codes, np.bincount(codes[~np.isnan(codes)].astype(np.intp), minlength=size))

    def times(self, other: "_Crossing") -> "_Crossing":
        codes = self.codes * len(other.counts) + other.codes
        return self.of(self.columns + other.columns, codes, len(self.counts) * len(other.counts))

    @property
    def replicates(self) -> int:
        return -(-len(self.codes) // len(self.counts))

    def unevenness(self) -> float:
        """Chi-squared against equal counts, in standard errors (Wilson and Hilferty 1931)."""
        size, total = len(self.counts), max(int(self.counts.sum()), 1)
        ratio = abs(int(self.counts @ self.counts) * size / total - total) / (size - 1)
        return float((ratio ** (1 / 3) - 1) * (4.5 * (size - 1)) ** 0.5)

    def evidence(self) -> float:
        """The log odds that the rows were drawn from the grid without replacement, rather than with."""
        size, room = len(self.counts), self.replicates
        kept = np.minimum(self.counts, room)
        taken, ways = int(kept.sum()), np.log(np.arange(room + 1, 0, -1)).cumsum() - log(room + 1)
        odds = (
            ways[kept].sum() + lgamma(room * size - taken + 1) - lgamma(room * size + 1) + taken * log(size)
        )
        is_full = room * size == len(self.codes)  # which chance would make it once in `size` times
        return float(odds - _EXCEPTION * (self.counts.sum() - taken) + is_full * log(size))


def find_grids(cells: Floats) -> list[Grid]:
    """The likeliest first. A Latin square has several; each further one brings a further column."""
    if not _FEWEST_ROWS <= len(cells) <= _MOST_ROWS:
        return []
    levels, factors = _even_columns(cells)
    odds: dict[tuple[int, ...], tuple[float, int]] = {}
    tried = set()
    for crossing in factors[:_STARTS]:
        # Any part of a design is more even than chance, so it is built up by the evenest step.
        while options := [
            crossing.times(other)
            for other in factors
            if other.columns[0] not in crossing.columns
            and len(crossing.counts) * len(other.counts) <= 2 * len(cells)
        ]:
            for option in options:
                columns = tuple(sorted(option.columns))
                if option.replicates <= _MOST_REPLICATES and columns not in odds:
                    odds[columns] = option.evidence(), option.replicates
            crossing = min(options, key=_Crossing.unevenness)
            if crossing.unevenness() > _UNEVEN or frozenset(crossing.columns) in tried:
                break
            tried.add(frozenset(crossing.columns))
    grids, covered = [], set[int]()
    for columns in sorted(odds, key=odds.__getitem__, reverse=True):
        evidence, replicates = odds[columns]
        if evidence > _SURE + _PER_TRY * log(len(odds)) and not covered.issuperset(columns):
            grids.append(Grid(np.array(columns), tuple(levels[column] for column in columns), replicates))
            covered.update(columns)
    return grids[:_MOST_GRIDS]


def _even_columns(cells: Floats) -> tuple[dict[int, Floats], list[_Crossing]]:
    """The levels of the columns with few, and those whose levels are equally common, the evenest first."""
    levels, factors = {}, []
    for column, values in enumerate(cells.T):
        distinct, counts = tally(values)
        if 1 < len(counts) <= min(_MOST_LEVELS, len(cells) // 2) and counts.max() * len(counts) <= 1.3 * len(
            cells
        ):
            levels[column] = distinct
            factors.append(_Crossing((column,), distinct.searchsorted(values) + 0 * values, counts))
    even = [factor for factor in factors if factor.unevenness() <= _UNEVEN]
    return levels, sorted(even, key=_Crossing.unevenness)[:_CANDIDATES]

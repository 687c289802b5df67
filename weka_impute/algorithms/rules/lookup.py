"""A key that determines other columns."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.rules.rule import Deduction, Guesses, LeftOut, Rule, label_costs
from weka_impute.table import Floats, Ints, Mask

_DIRECT = 4_000_000  # whole numbers within so wide a range are looked up by position


class Index:
    """Numbers the different values of a column, in order."""

    def __init__(self, values: Floats) -> None:
        self.values = np.unique(values[~np.isnan(values)])
        self._direct = None
        span = np.ptp(self.values) if len(self.values) else np.inf
        if span < min(_DIRECT, 16 * len(values)) and (self.values == np.rint(self.values)).all():
            self._direct = np.zeros(int(span) + 1, dtype=np.int32)
            self._direct[(self.values - self.values[0]).astype(np.intp)] = np.arange(len(self.values))

    def __call__(self, values: Floats) -> Ints:
        """-1 for a gap or a value that is new."""
        if not len(self.values):
            return np.full(len(values), -1)
        if self._direct is None:
            at = np.searchsorted(self.values[:-1], values)
        else:
            at = self._direct[
                np.fmin(np.fmax(values - self.values[0], 0), len(self._direct) - 1).astype(np.intp)
            ]
        return np.where(self.values[at] == values, at, np.intp(-1))


class Key:
    """Numbers the combinations of one or more columns that occur."""

    def __init__(self, columns: Sequence[Column], cells: Cells) -> None:
        self.columns = tuple(columns)
        self._first = Index(cells[columns[0].at])
        self._further: list[tuple[Index, Index]] = []
        self.values = [self._first.values]  # of each column, in each combination
        for column in columns[1:]:
            own = Index(cells[column.at])
            joint = Index(self._paired(self(cells), own, cells[column.at]))
            before, last = np.divmod(joint.values.astype(np.intp), max(len(own.values), 1))
            self.values = [*(values[before] for values in self.values), own.values[last]]
            self._further.append((own, joint))

    def __len__(self) -> int:
        return len(self.values[0])

    def __call__(self, cells: Cells) -> Ints:
        codes = self._first(cells[self.columns[0].at])
        for column, (own, joint) in zip(self.columns[1:], self._further, strict=False):
            codes = joint(self._paired(codes, own, cells[column.at]))
        return codes

    @staticmethod
    def _paired(codes: Ints, own: Index, values: Floats) -> Floats:
        last = own(values)
        return np.where((codes < 0) | (last < 0), np.nan, codes * float(len(own.values)) + last)


@dataclass(frozen=True, eq=False)
class Dependent:
    """For each key, the value of most of its rows. A last entry, NaN, answers for the code -1."""

    column: Column
    values: Floats
    agreeing: Ints
    counts: Ints
    lacks_whole_keys: bool = False  # its gaps lie where no other row of the key can help

    @classmethod
    def of(cls, column: Column, codes: Ints, values: Floats, keys: int) -> "Dependent":
        from weka_impute.algorithms.rules.lookup_kernels import majorities

        return cls(column, *majorities(codes, np.ascontiguousarray(values), keys))

    def without(self, codes: Ints, own: Floats) -> Floats:
        """The values, had each row's own cell not been seen."""
        values = self.values[codes]
        majority = 2 * (self.agreeing[codes] - (own == values)) > self.counts[codes] - ~np.isnan(own)
        return np.where(majority & (not self.lacks_whole_keys), values, np.nan)


@dataclass(frozen=True, eq=False)
class Lookup(Rule):
    key: Key
    dependents: tuple[Dependent, ...]
    sizes: Ints  # the rows of each key

    @classmethod
    def of(
        cls, key: Key, codes: Ints, dependents: Sequence[Dependent], text: str, stated: bool = False
    ) -> "Lookup":
        columns = (*key.columns, *(dependent.column for dependent in dependents))
        sizes = np.bincount(codes + 1, minlength=len(key) + 1)[1:]
        return cls(columns, key, tuple(dependents), sizes, text=text, stated=stated)

    @cached_property
    def entities(self) -> Cells:
        """The dependents, with one row for each key."""
        return {dependent.column.at: dependent.values[:-1] for dependent in self.dependents}

    @cached_property
    def is_firm(self) -> bool:
        """Not if the key is a number of which new values keep turning up."""
        return self.columns[0].is_label or bool((self.sizes == 1).sum() <= 0.05 * self.sizes.sum())

    def broken(self, cells: Cells) -> Mask:
        codes = self.key(cells)
        return np.logical_or.reduce(
            [np.abs(cells[d.column.at] - d.values[codes]) > 0 for d in self.dependents]
        )

    def deduce(self, cells: Cells, left_out: LeftOut | None = None) -> Iterator[Deduction]:
        codes = self.key(cells)
        for dependent in self.dependents:
            at = dependent.column.at
            if left_out and left_out.column == at:
                yield at, dependent.without(codes, left_out.values)
            else:
                yield at, dependent.values[codes]

    def choose(self, cells: Cells, guesses: Guesses) -> None:
        """An open key becomes the one that fits the known cells and lies nearest to the other guesses."""
        from weka_impute.algorithms.rules.lookup_kernels import nearest_entries

        keys = self.key.columns
        if not len(self.key):
            return
        rows = np.flatnonzero(np.logical_or.reduce([np.isnan(cells[column.at]) for column in keys]))
        known, values, errors = (
            np.column_stack([Rows(part, rows)[column.at] for column in self.columns])
            for part in (cells, guesses.values, guesses.errors)
        )
        entries, *index = self._entries
        weights = np.where(index[-1], label_costs(errors), 0.5 / errors**2)
        chosen = nearest_entries(known, values, weights, entries, *index)
        if not self.is_firm:  # only a cell that points to a known key moves the guess there
            chosen[~(known == entries[chosen])[:, len(keys) :].any(axis=1)] = -1
        for position, column in enumerate(keys):
            guesses.values[column.at][rows[chosen >= 0]] = entries[chosen[chosen >= 0], position]

    @cached_property
    def _entries(self) -> tuple[Floats, Floats, Ints, Floats, Mask]:
        """The table, commonest key first; its columns in order, and those orders; each key's surprise."""
        common = np.argsort(-self.sizes, kind="stable")
        entries = np.column_stack([*self.key.values, *self.entities.values()])[common]
        orders = np.ascontiguousarray(np.argsort(entries.T, axis=1, kind="stable"))
        ordered = np.ascontiguousarray(np.take_along_axis(entries.T, orders, axis=1))
        # A number's guess is a mean, which the commonest key should not draw away.
        weight = 0.5 if self.columns[0].is_label else 0.02
        surprise = -np.log(self.sizes[common] / self.sizes.sum()) * weight
        return entries, ordered, orders, surprise, np.array([column.is_label for column in self.columns])


def lookup_text(keys: Sequence[Column], dependents: Sequence[Column]) -> str:
    return f"{', '.join(map(str, keys))} determines {', '.join(map(str, dependents))}" if dependents else ""

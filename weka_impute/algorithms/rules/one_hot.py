"""Blocks of dummy columns, of which one is on in each row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column
from weka_impute.algorithms.rules.rule import Deduction, Guesses, LeftOut, Rule
from weka_impute.table import Floats, Mask

_NO, _YES = ("0", "false", "f", "no", "n"), ("1", "true", "t", "yes", "y")


@dataclass(frozen=True, eq=False)
class OneHot(Rule):
    exhaustive: bool  # else all may be off, as when the first dummy has been dropped

    @property
    def holds_for_means(self) -> bool:
        return True

    def broken(self, cells: Cells) -> Mask:
        on, unknown = self._counts(cells)
        return (on > 1) | (self.exhaustive & (on + unknown < 1))

    def deduce(self, cells: Cells, left_out: LeftOut | None = None) -> Iterator[Deduction]:
        on, unknown = self._counts(cells)
        states = np.where(on >= 1, 0.0, np.where(self.exhaustive & (unknown == 1), 1 - on, np.nan))
        for column in self.columns:
            yield column.at, state(column, states)

    def choose(self, cells: Cells, guesses: Guesses) -> None:
        """The likeliest of the open dummies is on. Unrounded numbers become shares that add up."""
        rows = np.flatnonzero(self._counts(cells)[1])
        is_open = np.array([np.isnan(cells[column.at][rows]) for column in self.columns])
        chances = np.array([self._chances(column, guesses)[rows] for column in self.columns]) * is_open
        total = sum(chances)
        if guesses.plausible or any(column.is_label for column in self.columns):
            states = (np.arange(len(chances))[:, None] == chances.argmax(axis=0)) * 1.0
            states *= self.exhaustive or chances.max(axis=0) > 1 - total
        else:
            states = chances / (total if self.exhaustive else np.maximum(total, 1))
        for column, chosen, where in zip(self.columns, states, is_open, strict=True):
            guesses.values[column.at][rows[where]] = state(column, chosen[where])

    def _counts(self, cells: Cells) -> tuple[Floats, Floats]:
        on = sum(np.nan_to_num(state(column, cells[column.at])) for column in self.columns)
        unknown = sum(np.isnan(cells[column.at]) for column in self.columns)
        return np.round(on, 12), np.asarray(unknown)

    @staticmethod
    def _chances(column: Column, guesses: Guesses) -> Floats:
        """A guess of plain 0 or 1 says little, so that the commoner dummy wins a tie."""
        guess = state(column, guesses.values[column.at]).clip(0, 1)
        return guess + 1e-6 * state(column, column.observed).mean() + 1e-12


def is_dummy(column: Column) -> bool:
    if column.is_label:
        labels = sorted((label.lower() for label in column.attribute.labels), key=_YES.__contains__)
        return len(labels) == 2 and labels[0] in _NO and labels[1] in _YES
    support = column.support
    return not column.is_date and (support.low, support.high) == (0, 1) and support.is_whole


def is_reversed(column: Column) -> bool:
    return column.is_label and column.attribute.labels[0].lower() in _YES


def state(column: Column, values: Floats) -> Floats:
    """A dummy's cells as 0 for off and 1 for on, or the reverse."""
    return 1 - values if is_reversed(column) else values


def find_one_hots(columns: Sequence[Column], evidence: float) -> Iterator[OneHot]:
    """Runs of dummies that are never on together. A long block has no complete row, and needs none."""
    dummies = [column for column in columns if is_dummy(column)]
    if len(dummies) < 3:
        return
    states = np.array([state(column, column.sample) for column in dummies])
    on, seen = states == 1, ~np.isnan(states)
    shares = on.sum(axis=1) / seen.sum(axis=1).clip(1)
    start = 0
    while start < len(dummies) - 2:
        stop, odds = _run(on, seen, shares, start)
        # A dummy from elsewhere may happen to exclude the first few of a block.
        if stop - start < 3 or odds < evidence or _run(on, seen, shares, start + 1)[0] > stop + 1:
            start += 1
            continue
        block = tuple(dummies[start:stop])
        exhaustive = _is_exhaustive(on[start:stop], seen[start:stop], shares[start:stop])
        yield OneHot(block, exhaustive, text=f"{' + '.join(map(str, block))} {'=' if exhaustive else '<='} 1")
        start = stop


def _run(on: Mask, seen: Mask, shares: Floats, start: int) -> tuple[int, float]:
    """Where the dummies that exclude each other end, and the log of the odds against chance."""
    stop, taken, odds = start + 1, on[start], 0.0
    while stop < len(on):
        by_chance, clashes = (taken & seen[stop]).sum() * shares[stop], (taken & on[stop]).sum()
        if clashes > 0.05 * by_chance + (by_chance > 8):
            break
        stop, taken, odds = stop + 1, taken | on[stop], odds + by_chance - 5 * clashes
    return stop, odds


def _is_exhaustive(on: Mask, seen: Mask, shares: Floats) -> bool:
    """Complete rows have a dummy on, and the shares add up to 1 as nearly as the gaps allow."""
    complete = seen.all(axis=0)
    all_off = (complete & ~on.any(axis=0)).sum()
    counts = seen.sum(axis=1).clip(1)
    error = np.sqrt((shares * (1 - shares) / counts * (1 - counts / seen.shape[1])).sum())
    return bool(
        all_off <= 0.01 * complete.sum() and (complete.sum() >= 50 or 1 - shares.sum() <= 3 * error + 0.01)
    )

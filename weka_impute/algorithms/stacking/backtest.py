"""Fills that use no later row, neither as a neighbour nor to learn from."""

from collections.abc import Callable, Iterator
from copy import copy
from typing import Self

import numpy as np

from weka_impute.algorithms.stacking.pipeline import Pipeline, Settings
from weka_impute.learners.repeats import with_new_rows
from weka_impute.table import Floats, Ints, Mask, Table

_FIRST_ROWS, _GROWTH = 6, 1.5


class Backtest:
    """Learns again whenever the rows so far have grown by half. A row gets the last model up to its time.

    Its neighbours are all rows up to its time, whether that model learnt from them or not.
    """

    def __init__(self, table: Table, settings: Settings, whole: Pipeline) -> None:
        self._table, self._keys = table, settings.keys[0]
        self._settings = settings
        self._times = self._times_of(table)
        self._order = np.argsort(self._times, kind="stable")[: np.count_nonzero(~np.isnan(self._times))]
        counts = _FIRST_ROWS * _GROWTH ** np.arange(np.log(len(table)) / np.log(_GROWTH))
        ranks = np.array([1, *counts[counts < len(self._order) + 1]], np.intp)
        after_all = np.nextafter(self._times[self._order[-1]], np.inf)
        self._cuts = np.append(np.unique(self._times[self._order[ranks - 1]]), after_all)
        self._learnt = {len(self._cuts) - 1: whole}
        self._neighbours, self._alone = table, False
        self._stages: dict[int, Pipeline] = {}

    def given(self, batch: Table, alone: bool) -> Self:
        extended = copy(self)
        extended._neighbours = batch if alone else with_new_rows(self._table, batch)
        extended._alone, extended._stages = alone, {}
        if alone and not np.array_equal(batch.cells[0], self._table.cells[0], equal_nan=True):
            # Its rows are counted from 0 again, but follow those that were fitted.
            extended._cuts = np.full(len(self._cuts), -np.inf)
        return extended

    def fill(self, table: Table, jobs: int) -> Floats:
        filled = self._by_stage(table, jobs, lambda stage, rows: stage.fill(rows, jobs))
        times = self._times_of(table)
        for column in np.flatnonzero(np.isnan(filled).any(axis=0)):
            # Too little has been seen to learn from, so the latest value stands in, or else the first.
            seen = self._order[~np.isnan(self._table.cells[self._order, column])]
            if len(seen):
                gaps = np.isnan(filled[:, column])
                latest = np.searchsorted(self._times[seen], times[gaps], "right") - 1
                filled[gaps, column] = self._table.cells[seen[latest.clip(0)], column]
        return filled

    def confidence(self, table: Table, tolerance: float, jobs: int) -> Floats:
        return self._by_stage(table, jobs, lambda stage, rows: stage.confidence(rows, tolerance, jobs))

    def without_past(self, table: Table) -> Mask:
        """The gaps that come before their column's first value."""
        firsts = np.where(self._table.gaps, np.nan, self._times[:, None])
        is_early = self._times_of(table)[:, None] < np.fmin.reduce(firsts)
        return is_early & table.gaps & (self._cuts[0] > -np.inf)

    def _by_stage(self, table: Table, jobs: int, ask: Callable[[Pipeline, Table], Floats]) -> Floats:
        answers = np.full(table.cells.shape, np.nan)
        for number, rows in self._split(table):
            answers[rows] = ask(self._stage(number, jobs), table.take(rows))
        return answers

    def _split(self, table: Table) -> Iterator[tuple[int, Ints]]:
        numbers = np.searchsorted(self._cuts, self._times_of(table), "right") - 1
        return ((number, np.flatnonzero(numbers == number)) for number in np.unique(numbers[numbers >= 0]))

    def _stage(self, number: int, jobs: int) -> Pipeline:
        if number not in self._learnt:
            self._learnt[number] = Pipeline(
                self._table.take(self._times <= self._cuts[number]), self._settings, jobs
            )
        if number not in self._stages:
            stage, end = self._learnt[number], np.append(self._cuts, np.inf)[number + 1]
            is_earlier = self._times_of(self._neighbours) < end
            if self._alone or is_earlier.sum() > (self._times <= self._cuts[number]).sum():
                stage = stage.given(self._neighbours.take(is_earlier), alone=True)
            self._stages[number] = stage
        return self._stages[number]

    def _times_of(self, table: Table) -> Floats:
        times = self._keys.places(table).times
        assert times is not None
        return times

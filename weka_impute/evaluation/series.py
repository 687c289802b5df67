"""A table's rows as series: where each lies, a sample that keeps neighbours together, and runs of gaps."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from weka_impute.algorithms.series.finding import find_keys
from weka_impute.algorithms.series.keys import Keys, Places, order_rows
from weka_impute.imputers.base import Model
from weka_impute.imputers.base.keyed import Keyed
from weka_impute.table import Floats, Ints, Mask, Table

# The rows to sample of each series and of each cluster, where there are enough of those to fill a sample.
_SERIES_ROWS, _CLUSTER_ROWS = 250, 20


@dataclass(frozen=True, eq=False)
class Timeline:
    """Without a time the rows' own order stands in, and without a group all are of one entity."""

    keys: Keys
    entities: Floats
    times: Floats
    is_dated: bool = False

    @classmethod
    def of(cls, table: Table, **options: Any) -> "Timeline":
        """As an imputer with these `time`, `group` and other options sees the table."""
        return _Finder(**options).timeline(table)

    def take(self, rows: Ints) -> "Timeline":
        return replace(self, entities=self.entities[rows], times=self.times[rows])

    @cached_property
    def order(self) -> Ints:
        """The rows whose place is known, by entity and then by time."""
        return order_rows(Places(self.entities, self.times))

    @cached_property
    def starts(self) -> Mask:
        """Along `order`, each entity's first row."""
        return np.diff(self.entities[self.order], prepend=np.nan) != 0

    def sample(self, size: int, random: np.random.Generator) -> Ints:
        """At most so many rows: those of some entities over one period."""
        codes = np.cumsum(self.starts) - 1
        shuffled = random.permutation(self.starts.sum())
        most = _SERIES_ROWS if self.keys.time else _CLUSTER_ROWS
        reached = np.cumsum(np.bincount(codes).clip(max=most)[shuffled])
        rows = self.order[np.isin(codes, shuffled[: np.searchsorted(reached, size) + 1])]
        if not self.keys.time:
            return np.sort(random.permutation(rows)[:size])
        first = random.integers(max(len(rows) - size, 0) + 1)
        return np.sort(rows[np.argsort(self.times[rows], kind="stable")][first : first + size])

    def excerpts(self, gaps: Mask, count: int, length: int) -> list[Ints]:
        """Of so many entities, the adjacent rows that best show both a column's gaps and its values."""
        ends = np.append(np.flatnonzero(self.starts)[1:], len(self.order))
        codes, firsts = np.cumsum(self.starts) - 1, np.arange(len(self.order))
        lasts, totals = np.minimum(firsts + length, ends[codes]), np.append(0, np.cumsum(gaps[self.order]))
        missing = totals[lasts] - totals[firsts]
        # At best a quarter are gaps: among more, too little is left to judge the fills by.
        merit = np.minimum(3 * missing, lasts - firsts - missing)
        chosen: list[Ints] = []
        while len(chosen) < count and merit.any():
            best = np.flatnonzero((merit == merit.max()) & (codes == codes[merit.argmax()]))
            first = best[len(best) // 2]  # so that a lone outage is in the middle
            merit[codes == codes[first]] = 0
            last = lasts[first]
            chosen.append(self.order[max(last - length, np.searchsorted(codes, codes[first])) : last])
        return chosen

    def usual_run(self, gaps: Mask) -> int:
        """The length of the run that the median gap lies in, or 0 without gaps."""
        ordered = gaps[self.order]
        begins = ordered & (self.starts[:, None] | ~np.roll(ordered, 1, axis=0))
        runs = np.cumsum(begins.T.ravel())[ordered.T.ravel()]
        return int(np.median(np.bincount(runs)[runs])) if len(runs) else 0

    def runs(self, observed: Mask, length: int, ratio: float, random: np.random.Generator) -> Mask:
        """About this share of one column's observed cells, in runs of so many rows. Runs may touch."""
        cuts = self.starts | ((np.arange(len(self.order)) + random.integers(length)) % length == 0)
        runs = np.cumsum(cuts) - 1
        shuffled = random.permutation(cuts.sum())
        sizes = np.bincount(runs, observed[self.order])[shuffled]
        hidden = np.zeros(len(observed), bool)
        hidden[self.order] = np.isin(runs, shuffled[np.cumsum(sizes) - sizes / 2 < ratio * sizes.sum()])
        return hidden & observed


class _Finder(Keyed):
    name = "timeline"
    min_columns = 1

    def timeline(self, table: Table) -> Timeline:
        self._found = Timeline(Keys(), np.zeros(len(table)), np.arange(len(table), dtype=np.float64))
        return self.fit(table)._found

    def _learn(self, table: Table) -> Model:
        keys = find_keys(table, *self._given_keys(table)).keys
        entities, times = keys.places(table)
        times = self._found.times if times is None else times
        self._found = Timeline(keys, entities, times, keys.is_dated(table))
        return Model()

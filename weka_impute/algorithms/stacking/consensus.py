"""One guess for all rows of a key that determines a column, where none of them has it."""

from collections.abc import Callable

import numpy as np

from weka_impute.algorithms.rules import Rules
from weka_impute.algorithms.rules.lookup import Key, Lookup
from weka_impute.learners.centres import mean, mode
from weka_impute.table import Floats, Table

_MOST_ROWS = 20_000


class Consensus:
    """The mean or mode of what `guess` makes of each such key's training rows, once rules are applied."""

    def __init__(self, table: Table, rules: Rules, guess: Callable[[Table], Floats]) -> None:
        self._values: list[tuple[Key, int, Floats]] = []
        open_cells = []
        for lookup in (rule for rule in rules.rules if isinstance(rule, Lookup)):
            codes = lookup.key(dict(enumerate(table.cells.T)))
            for dependent in lookup.dependents:
                column = dependent.column.at
                rows = np.flatnonzero(np.isnan(table.cells[:, column]) & (codes >= 0))
                rows = rows[(lookup.sizes[codes[rows]] > 1) & (dependent.counts[codes[rows]] == 0)]
                rows = rows[np.argsort(codes[rows], kind="stable")][:_MOST_ROWS]
                open_cells += [(lookup.key, column, rows, codes[rows])] if len(rows) else []
        if not open_cells:
            return
        asked = np.unique(np.concatenate([rows for _, _, rows, _ in open_cells]))
        guesses = guess(table.take(asked))
        for key, column, rows, codes in open_cells:
            own, starts = guesses[np.searchsorted(asked, rows), column], np.flatnonzero(np.diff(codes)) + 1
            if not np.isnan(own).any():
                centre, values = mode if table.label_counts[column] else mean, np.full(len(key) + 1, np.nan)
                values[np.unique(codes)] = [centre(part, None) for part in np.split(own, starts)]
                self._values.append((key, column, values))

    def apply(self, cells: Floats, guesses: Floats) -> None:
        """Replace the guesses at the gaps of these cells."""
        for key, column, values in self._values:
            agreed = values[key(dict(enumerate(cells.T)))]
            rows = np.isnan(cells[:, column]) & ~np.isnan(agreed)
            guesses[rows, column] = agreed[rows]

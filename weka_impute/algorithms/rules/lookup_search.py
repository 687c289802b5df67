"""Finds the keys that determine other columns."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.rules.formula_search import implied
from weka_impute.algorithms.rules.lookup import Dependent, Key, Lookup, lookup_text
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.table import Ints

_TYPING_ERRORS = 0.03  # of the rows that repeat a key
_PAIRED_COLUMNS, _PAIRED_VALUES = 12, 10
_MOST_FAILURES = 100


def find_lookups(sample: Sample, equations: Sequence[set[int]], stated: Sequence[Lookup]) -> list[Lookup]:
    """The finest keys come first. What a finer key explains must hold among its entities too."""
    from weka_impute.algorithms.rules.pair_kernels import determined

    singles = sorted(sample.varied, key=_rank)
    if len(singles) < 2:
        return []
    parts = [c for c in singles if not _is_measure(c) and len(c.observed) >= 3 * len(c.frequencies[0])]
    parts.sort(key=lambda column: not column.is_label)
    pairs = itertools.combinations(sorted(parts[:_PAIRED_COLUMNS], key=lambda column: column.at), 2)
    keys = [*((column,) for column in singles), *pairs]
    positions = np.array([(key[0].at, key[-1].at) for key in keys])
    modes = np.array([column.mode for column in sample.columns])
    proposed = determined(sample.many, sample.many.view(np.uint64), positions, modes)

    search, varied = _Search(sample, equations, stated), set(singles)
    for at in np.flatnonzero(proposed.any(axis=1)):
        search.consider(
            keys[at], [c for other in np.flatnonzero(proposed[at]) if (c := sample.columns[other]) in varied]
        )
    return search.described()


class _Search:
    def __init__(self, sample: Sample, equations: Sequence[set[int]], stated: Sequence[Lookup]) -> None:
        self._sample, self._equations, self._failures = sample, equations, 0
        self._stated, self._found = stated, list[Lookup]()

    def consider(self, columns: tuple[Column, ...], targets: list[Column]) -> None:
        if self._failures > _MOST_FAILURES:
            return
        known = implied({column.at for column in columns}, self._equations)
        lookups = [*self._stated, *self._found]
        for lookup in lookups:
            if set(lookup.key.columns) <= set(columns):
                known |= {column.at for column in lookup.columns}
        targets = [column for column in targets if column.at not in known]
        if len(columns) > 1:
            finer = {
                c for lookup in lookups if set(columns) & set(lookup.columns[1:]) for c in lookup.columns
            }
            targets = [c for c in targets if len(c.frequencies[0]) >= _PAIRED_VALUES and c not in finer]
        for lookup in lookups:
            entities = {dependent.column.at: dependent.values[:-1] for dependent in lookup.dependents}
            if all(column.at in entities for column in columns) and (
                shared := [c for c in targets if c.at in entities]
            ):
                kept = {dependent.column for dependent in self._dependents(columns, shared, entities)[2]}
                targets = [column for column in targets if column in kept or column.at not in entities]
        if targets:
            key, codes, dependents = self._dependents(columns, targets, self._sample.whole)
            dependents = [self._checked_at_gaps(dependent, codes) for dependent in dependents]
            if any(dependent.lacks_whole_keys for dependent in dependents) and self._are_copies(codes):
                dependents = [dependent for dependent in dependents if not dependent.lacks_whole_keys]
            self._failures += len(targets) - len(dependents)
            if dependents:
                self._found.append(Lookup.of(key, codes, dependents, ""))

    def described(self) -> list[Lookup]:
        """The text leaves out what follows in two steps, and a dependent's way back to its key."""
        shown: dict[tuple[Column, ...], list[Column]] = {}
        for lookup in self._found:
            ours = lookup.key.columns
            back = {key[0] for key, columns in shown.items() if len(key) == 1 and set(ours) <= set(columns)}
            shown[ours] = [
                dependent.column for dependent in lookup.dependents if dependent.column not in back
            ]
        for key, columns in shown.items():
            for step in list(columns):
                if step in columns:
                    columns[:] = [c for c in columns if c not in shown.get((step,), ()) or (c,) == key]
        return [
            replace(rule, text=lookup_text(rule.key.columns, shown[rule.key.columns])) for rule in self._found
        ]

    def _dependents(
        self, columns: tuple[Column, ...], targets: Sequence[Column], cells: Cells
    ) -> tuple[Key, Ints, list[Dependent]]:
        key = Key(columns, cells)
        codes = key(cells)
        keyed = (codes >= 0).sum()
        # Unless most rows share their key, the few that do are more likely copies than a rule.
        if keyed - len(key) < (0.1 if len(columns) == 1 and not _is_measure(columns[0]) else 0.4) * keyed:
            return key, codes, []
        found = (Dependent.of(column, codes, cells[column.at], len(key)) for column in targets)
        return key, codes, [_without_mixed_keys(d) for d in found if self._holds(d, key, codes, cells)]

    def _holds(self, dependent: Dependent, key: Key, codes: Ints, cells: Cells) -> bool:
        """Whether it has few errors, far fewer than the mode has, and is no accident."""
        repeated = np.flatnonzero(dependent.counts > 1)
        values, counts = dependent.values[repeated], dependent.counts[repeated]
        agreeing = np.maximum(dependent.agreeing[repeated], 1)
        errors, repeats = int((counts - agreeing).sum()), int((counts - 1).sum())
        if errors and len(key.columns) == 1 and not key.columns[0].is_label:
            # A key that is an amount shades into its neighbours; a typing error does not.
            own, known = cells[dependent.column.at], dependent.values
            rows = np.flatnonzero((codes >= 0) & ~np.isnan(own) & (own != known[codes]))
            errors += 3 * int(
                ((own[rows] == known[codes[rows] - 1]) | (own[rows] == known[codes[rows] + 1])).sum()
            )
        shares = dependent.column.shares(values)
        odds = ((agreeing - 1) * -np.log(shares))[~np.isnan(values)].sum() - 5 * errors
        plain_errors = (counts - 1)[values != dependent.column.mode].sum()
        allowed = min(_TYPING_ERRORS / len(key.columns) ** 2 * repeats, 0.1 * plain_errors)
        return errors <= allowed and odds >= self._sample.evidence(1 + len(key.columns))

    def _checked_at_gaps(self, dependent: Dependent, codes: Ints) -> Dependent:
        """Leaving a cell out flatters a lookup if the real gaps are in keys that never have the column."""
        gaps = np.isnan(self._sample.whole[dependent.column.at]) & (codes >= 0)
        expected = dependent.counts[dependent.counts > 1].sum() / dependent.counts.sum() * gaps.sum()
        return replace(
            dependent,
            lacks_whole_keys=expected >= 4 and (dependent.counts[codes[gaps]] > 0).sum() < 0.2 * expected,
        )

    def _are_copies(self, codes: Ints) -> bool:
        """Whether the rows that share a key are the same row."""
        rows = np.flatnonzero((codes >= 0) & (codes < 500))
        cells = Rows(self._sample.whole, rows)
        table = np.nan_to_num(np.column_stack([cells[c.at] for c in self._sample.varied]), nan=np.inf)
        return len(rows) - len(np.unique(table, axis=0)) > 0.8 * (len(rows) - len(np.unique(codes[rows])))


def _is_measure(column: Column) -> bool:
    return not (column.is_label or column.is_date or column.support.is_whole)


def _rank(column: Column) -> tuple[float, int]:
    """Of keys that are about as fine, a label is the natural one, then a whole number."""
    preference = 1.3 if column.is_label else 1.0 if _is_measure(column) else 1.15
    return -round(np.log(len(column.frequencies[0]) * preference) * 10), column.at


def _without_mixed_keys(dependent: Dependent) -> Dependent:
    """Leaves to the model the keys with more dissent than typing errors explain, such as "other"."""
    expected = _TYPING_ERRORS / 2 * dependent.counts
    mixed = dependent.counts - dependent.agreeing > expected + 3 * np.sqrt(expected) + 1
    return replace(dependent, values=np.where(mixed, np.nan, dependent.values))

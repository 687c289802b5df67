"""Finds the keys that determine other columns."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.rules.lookup import Dependent, Key, Lookup, lookup_text
from weka_impute.algorithms.rules.network import implied
from weka_impute.algorithms.rules.one_hot import is_dummy
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.algorithms.support import spread_rows
from weka_impute.table import Floats, Ints

_TYPING_ERRORS = 0.03  # of the rows that repeat a key
_FEW_KEYS = 12  # the model learns so few as well as a lookup does, and their real exceptions too
_PAIRED_COLUMNS, _PAIRED_VALUES = 12, 10
_MOST_ALIASES, _MOST_FAILURES = 4, 200


def find_lookups(sample: Sample, equations: Sequence[set[int]], stated: Sequence[Lookup]) -> list[Lookup]:
    """Keys of one column, the finest first, then keys of two."""
    from weka_impute.algorithms.rules.search.pair_kernels import determined

    singles = sorted(sample.varied, key=_rank)
    if len(singles) < 2:
        return []
    parts = [c for c in singles if not _is_measure(c) and len(c.observed) >= 3 * len(c.frequencies[0])]
    parts.sort(key=lambda column: not column.is_label)
    # Two keys are worth trying only for a column of many values; the model learns a smaller table.
    parts = parts if len(singles[0].frequencies[0]) >= _PAIRED_VALUES else []
    pairs = itertools.combinations(sorted(parts[:_PAIRED_COLUMNS], key=lambda column: column.at), 2)
    keys = [*((column,) for column in singles), *pairs]
    place = {column: position for position, column in enumerate(sample.varied)}
    values = sample.many[[column.at for column in place]]
    positions = np.array([(place[key[0]], place[key[-1]]) for key in keys])
    proposed = determined(
        values, values.view(np.uint64), positions, np.array([column.mode for column in place])
    )

    search = _Search(sample, equations, stated)
    for at in np.flatnonzero(proposed.any(axis=1)):
        search.consider(keys[at], list(itertools.compress(place, proposed[at])))
    return search.described()


class _Search:
    def __init__(self, sample: Sample, equations: Sequence[set[int]], stated: Sequence[Lookup]) -> None:
        self._sample, self._equations, self._failures = sample, equations, 0
        self._lookups = list(stated)
        self._aliases: dict[Column, Column] = {}  # a key's dependents that lead back to it

    def consider(self, columns: tuple[Column, ...], targets: list[Column]) -> None:
        if self._failures > _MOST_FAILURES or any(column in self._aliases for column in columns):
            return
        known = self._following(columns)
        targets = [column for column in targets if column.at not in known]
        if len(columns) > 1:
            targets = [column for column in targets if len(column.frequencies[0]) >= _PAIRED_VALUES]
        owners = [lookup for lookup in self._lookups if all(c.at in lookup.entities for c in columns)]
        for owner in owners:
            targets = self._among_entities(owner, columns, targets)
        if not targets:
            return
        key, codes, dependents = self._dependents(columns, targets, self._sample.whole)
        dependents = [self._checked_at_gaps(dependent, codes) for dependent in dependents]
        if any(dependent.lacks_whole_keys for dependent in dependents) and self._are_copies(codes):
            dependents = [dependent for dependent in dependents if not dependent.lacks_whole_keys]
        self._failures += len(targets) - len(dependents)
        dependents = [d for d in dependents if not self._misleads(key, d, owners)]
        for owner in owners:
            if len(columns) == 1 and any(
                owner.key.columns == (dependent.column,) for dependent in dependents
            ):
                self._aliases[columns[0]] = owner.columns[0]
        if dependents:
            # A key that lacks its alias may get one like another's, and a formula outranks a list.
            is_computed = any(
                {columns[0].at, d.column.at} <= tied for d in dependents for tied in self._equations
            )
            constrains = columns[0].is_label or not (is_computed or columns[0] in self._aliases)
            self._lookups.append(replace(Lookup.of(key, codes, dependents, ""), constrains=constrains))

    def described(self) -> list[Lookup]:
        """The text leaves out what follows in two steps or from a formula, and a dependent's way back."""
        found = [lookup for lookup in self._lookups if not lookup.stated]
        shown = {lookup.key.columns: [d.column for d in lookup.dependents] for lookup in found}
        for alias, owner in self._aliases.items():
            shown[alias,].remove(owner)
        for key, columns in shown.items():
            tied = set().union(*(equation for equation in self._equations if key[0].at in equation))
            columns[:] = [column for column in columns if column.at not in tied or is_dummy(column)]
            for step in list(columns):
                if step in columns and (further := set(shown.get((step,), ()))):
                    columns[:] = [column for column in columns if column not in further]
        return [self._named(lookup, shown[lookup.key.columns]) for lookup in found]

    def _named(self, lookup: Lookup, dependents: list[Column]) -> Lookup:
        """If a shop has one price, price * count gives the shop away. That is of use, but no rule to name."""
        keys = lookup.key.columns
        inputs = self._inputs_of(keys[0]) if len(keys) == 1 else set()
        given_away = {
            column
            for owner in self._lookups
            if owner is not lookup and inputs & owner.entities.keys()
            for column in owner.columns
        }
        is_by_product = all(dependent.column in given_away for dependent in lookup.dependents)
        text = lookup_text(keys, [column for column in dependents if column not in given_away])
        return replace(lookup, text=text, constrains=lookup.constrains and not is_by_product)

    def _inputs_of(self, result: Column) -> set[int]:
        """The other columns of the equations in which this one has the most different values."""
        columns = self._sample.columns
        return {
            at
            for equation in self._equations
            if len(equation) > 2
            and result.at == max(equation, key=lambda at: len(columns[at].frequencies[0]))
            for at in equation - {result.at}
        }

    def _following(self, columns: Sequence[Column]) -> set[int]:
        """The columns that follow from these by the equations and the lookups so far."""
        known, size = implied({column.at for column in columns}, self._equations), 0
        while len(known) > size:
            size = len(known)
            for lookup in self._lookups:
                if all(column.at in known for column in lookup.key.columns):
                    known |= lookup.entities.keys()
            known = implied(known, self._equations)
        return known

    def _among_entities(
        self, owner: Lookup, columns: tuple[Column, ...], targets: list[Column]
    ) -> list[Column]:
        """A patient's age fixes the sex only as it gives the patient away: it fails with a row a patient."""
        shared = [column for column in targets if column.at in owner.entities]
        kept = {d.column for d in self._dependents(columns, shared, owner.entities)[2]} if shared else set()
        ways_back = sum(owner.columns[0].at in lookup.entities for lookup in self._lookups)
        closed = ways_back >= (_MOST_ALIASES if len(columns) == 1 else 1)
        dropped = {*shared, *(owner.key.columns if closed else ())} - kept
        return [column for column in targets if column not in dropped]

    def _dependents(
        self, columns: tuple[Column, ...], targets: Sequence[Column], cells: Cells
    ) -> tuple[Key, Ints, list[Dependent]]:
        key = Key(columns, cells)
        codes = key(cells)
        keyed = np.flatnonzero(codes >= 0)
        # Unless many rows share their key, the few that do are more likely copies than a rule.
        natural = len(columns) == 1 and not _is_measure(columns[0])
        if len(keyed) - len(key) < (0.1 if natural else 0.4) * len(keyed):
            return key, codes, []
        evidence = self._sample.evidence(1 + len(columns) if cells is self._sample.whole else 0)
        dependents, some = [], Rows(cells, keyed[spread_rows(len(keyed), 2048)])
        for column in targets:
            dependent = Dependent.of(column, codes, cells[column.at], len(key))
            errors = _errors(dependent, key, codes, cells[column.at])
            if self._holds(dependent, key, errors, replace(column, sample=some[column.at]), evidence):
                dependents.append(_without_mixed_keys(dependent))
        return key, codes, dependents

    def _holds(self, dependent: Dependent, key: Key, errors: int, keyed: Column, evidence: float) -> bool:
        """Whether it has few errors, far fewer than the mode of the `keyed` rows has, and is no accident."""
        repeated = np.flatnonzero(dependent.counts > 1)
        values, repeats = dependent.values[repeated], dependent.counts[repeated] - 1
        surprise = (dependent.agreeing[repeated] - 1) * -np.log(keyed.shares(values))
        odds = surprise[~np.isnan(values)].sum() - 5 * errors
        share = _TYPING_ERRORS / (5 if len(key) <= _FEW_KEYS or len(key.columns) > 1 else 1)
        if not key.columns[0].is_label and (values[1:] == values[:-1]).sum() > 0.8 * len(values):
            # Neighbouring keys agree, so the key may be merely an amount that predicts well.
            share = min(share, _TYPING_ERRORS / 4)
        allowed = min(share * repeats.sum(), 0.1 * repeats[values != keyed.mode].sum())
        return errors <= allowed and odds >= evidence * (1.5 if len(key) <= _FEW_KEYS else 1)

    def _misleads(self, key: Key, dependent: Dependent, owners: Sequence[Lookup]) -> bool:
        """Whether the keys that it gives clash with their rows, as when a gap stands for a further key."""
        at = dependent.column.at
        for owner in owners:
            if owner.key.columns == (dependent.column,):
                cells = Rows(self._sample.cells, np.isnan(self._sample.cells[at]))
                cells[at] = dependent.values[key(cells)]
                return owner.broken(cells).sum() > 1 + 0.1 * np.isfinite(cells[at]).sum()
        return False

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


def _errors(dependent: Dependent, key: Key, codes: Ints, values: Floats) -> int:
    """The rows that dissent. Where a number as key shades into its neighbours, they count more."""
    errors = int((dependent.counts - np.maximum(dependent.agreeing, 1))[dependent.counts > 1].sum())
    if not errors or len(key.columns) > 1 or key.columns[0].is_label:
        return errors
    known = dependent.values
    rows = np.flatnonzero((codes >= 0) & ~np.isnan(values) & (values != known[codes]))
    codes, values = codes[rows], values[rows]
    return errors + 3 * int(((values == known[codes - 1]) | (values == known[codes + 1])).sum())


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

"""All that `auto` learns from a table, and the steps from a gap to its fill.

Cells that follow from rules are deduced, skewed amounts become logarithms, the stack predicts the other gaps,
and a row's guesses are made to agree with the rules and to look like their columns.
"""

from copy import copy
from dataclasses import replace
from functools import partial
from typing import NamedTuple, Self

import numpy as np

from weka_impute.algorithms.rules import find_rules
from weka_impute.algorithms.series.context import Context, Signals, Surroundings, related_rows
from weka_impute.algorithms.series.keys import Keys, Places
from weka_impute.algorithms.series.panel import Clock
from weka_impute.algorithms.stacking.block import varying
from weka_impute.algorithms.stacking.consensus import Consensus
from weka_impute.algorithms.stacking.ensemble import Ensemble
from weka_impute.algorithms.stacking.form import forms_of
from weka_impute.algorithms.stacking.inapplicable import Condition, find_conditions, meeting
from weka_impute.algorithms.stacking.member import Batch
from weka_impute.algorithms.stacking.plan import sample_size
from weka_impute.algorithms.support import supports_of
from weka_impute.learners.centres import centres
from weka_impute.learners.repeats import all_cells, first_copies, with_new_rows
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.table import Floats, Ints, Mask, Table

_MOST_COMPARED = 200_000  # rows among which copies are sought
_CHECKED_ROWS = 600  # the fewest on which the error of deduced cells is measured
_SORTED = 20_000  # rows from which a batch is filled in the order of its panel
_MANY_ENTITIES = 10  # with fewer, one that lacks a column is like no other

Errors = dict[str, tuple[float, float]]


class Settings(NamedTuple):
    wanted: Mask  # the columns to fill
    keys: tuple[Keys, ...]
    past_only: bool
    rules: tuple[str, ...]  # as the user stated them
    plausible: bool
    high: bool
    seed: int


class Pipeline:
    def __init__(self, table: Table, settings: Settings, jobs: int) -> None:
        self._table, self._settings, self._supports = table, settings, supports_of(table)
        self._neighbours, self.rules = table, find_rules(table, self._supports, settings.rules)
        deduced = self._deduced(table)
        rows = sample_rows(table, sample_size(len(table.names), settings.high), settings.seed)
        self._rows = rows = np.random.default_rng(settings.seed).permutation(rows)
        self._sample = sample = deduced.take(rows)
        # A column that is constant in the sample is left to the mean or mode.
        self._usable = usable = varying(sample.cells)
        self._forms = forms_of(
            sample.select(usable), [self._supports[at] for at in usable], settings.plausible
        )
        self.conditions: list[Condition] = []
        self._around: list[tuple[Keys, Surroundings]] = []
        self._ensemble = None
        if not settings.wanted[usable].any():
            return

        weights = None if table.weights is None else relative_weights(sample)
        modelled = replace(self._modelled(sample), weights=weights)
        copies = first_copies(all_cells(table)) if len(table) <= _MOST_COMPARED else np.arange(len(table))
        batch = Batch(modelled, self._find_contexts(deduced, modelled, copies))
        related, wanted = related_rows(batch.contexts, copies[rows], modelled.gaps), settings.wanted[usable]
        self._ensemble = Ensemble(batch, related, self._forms, wanted, settings.high, settings.seed, jobs)
        self._consensus = Consensus(deduced, self.rules, partial(self._guess, jobs=jobs))
        self.conditions = self._find_conditions(batch.contexts, usable[wanted], related[0][0])

    def _find_contexts(self, deduced: Table, sample: Table, copies: Ints) -> tuple[Context, ...]:
        """Set up the surroundings of each key, and place the modelled sample in them."""
        settings, contexts = self._settings, []
        cells = self._modelled(deduced).cells if settings.keys else sample.cells
        for keys in settings.keys:
            places = self._neighbourly(keys.places(deduced), self._table, copies)
            if np.isnan(places.entities + (0 if places.times is None else places.times)).all():
                continue
            clock = Clock.of(places, keys.is_dated(self._table), settings.past_only)
            own = np.flatnonzero(np.isin(sample.names, keys.time + keys.group))
            around = Surroundings(cells, places, Signals(sample, clock, places.times), own)
            self._around.append((keys, around))
            spots = around.panel.locate(keys.places(self._sample), copies[self._rows])
            contexts.append(Context(around, sample.cells, spots))
        return tuple(contexts)

    def _find_conditions(self, contexts: tuple[Context, ...], columns: Ints, units: Ints) -> list[Condition]:
        """Every gap lies in some entity and at some time, and an entity's rows are one piece of evidence."""
        exempt, entities = [name for keys in self._settings.keys for name in keys.time], []
        for (keys, around), context in zip(self._around, contexts, strict=True):
            if len(around.panel.entities) >= _MANY_ENTITIES:
                exempt += keys.group
                entities.append(context.spots.entities)
        return find_conditions(self._sample, columns, exempt, entities[0] if entities else units)

    def given(self, batch: Table, alone: bool) -> Self:
        """With the batch's rows as neighbours too, or instead."""
        table = batch if alone else with_new_rows(self._neighbours, batch)
        if table is self._neighbours or not self._around:
            return self
        deduced, extended = self._deduced(table), copy(self)
        cells, extended._neighbours = self._modelled(deduced).cells, table
        extended._around = [
            (keys, Surroundings(cells, keys.places(deduced), around.signals, around.keys))
            for keys, around in self._around
        ]
        return extended

    def fill(self, table: Table, jobs: int) -> Floats:
        """The cells with their gaps filled; NaN where there is only the mean or mode."""
        if not self._around or len(table) < _SORTED:
            return self._fill(table, jobs)
        # Neighbours are then found in the processor's cache.
        order = np.lexsort([part for part in self._around[0][0].places(table)[::-1] if part is not None])
        return self._fill(table.take(order), jobs)[np.argsort(order)]

    def _fill(self, table: Table, jobs: int) -> Floats:
        deduced, plausible = self._deduced(table), self._settings.plausible
        filled, errors = self._guess(deduced, jobs), np.full(len(table.names), np.nan)
        if self._ensemble:
            self._consensus.apply(deduced.cells, filled)
            ruled = set(self.rules.columns)
            for at, model in self._ensemble.models(deduced.has_gaps[self._usable], jobs).items():
                if (column := self._usable[at]) in ruled:
                    errors[column] = model.errors[0]
                elif plausible:
                    gaps = np.flatnonzero(np.isnan(deduced.cells[:, column]))
                    filled[gaps, column] = self._supports[column].snap(filled[gaps, column])
        return self.rules.reconcile(filled, table.gaps, errors, plausible) if self.rules else filled

    def _guess(self, deduced: Table, jobs: int) -> Floats:
        """The cells with the stack's guesses in their gaps."""
        guesses = deduced.cells.copy(order="F")
        if self._ensemble:
            batch = self._batch(deduced)
            fills = self._ensemble.fill(batch, jobs)
            self._take_free_times(batch, fills)
            for at in np.flatnonzero(batch.table.has_gaps):
                np.copyto(
                    guesses[:, self._usable[at]], fills[:, at], where=np.isnan(batch.table.cells[:, at])
                )
        return guesses

    def confidence(self, table: Table, tolerance: float, jobs: int) -> Floats:
        """For each gap, the probability that its fill is right; NaN where that is not known."""
        deduced, chances = self._deduced(table), np.full(table.cells.shape, np.nan)
        if self._ensemble:
            chances[:, self._usable] = self._ensemble.confidence(self._batch(deduced), tolerance, jobs)
        follows = table.gaps & ~deduced.gaps
        for column in np.flatnonzero(follows.any(axis=0)).tolist():
            misses, spread = self._rule_misses(column)
            hits = misses == 0 if table.label_counts[column] else misses <= tolerance * spread
            chances[follows[:, column], column] = (
                (hits.sum() + 0.5) / (len(hits) + 1) if len(hits) else np.nan
            )
        return np.where(self.inapplicable(table), np.nan, chances)

    def errors(self, has_gaps: Mask, jobs: int) -> Errors:
        """For these columns, the estimated error of the fills and that of mean/mode."""
        gaps, still_open = np.isnan(self._table.cells[self._rows]), self._sample.gaps
        unknown = (meeting(self.conditions, self._sample.cells) & still_open).sum(axis=0)
        counts = gaps.sum(axis=0) - unknown
        shares = (gaps & ~still_open).sum(axis=0) / np.maximum(counts, 1)  # of the gaps that are deduced
        is_judged = has_gaps & self._settings.wanted & (counts >= unknown)
        models = (
            self._ensemble.models((is_judged & (shares < 1))[self._usable], jobs) if self._ensemble else {}
        )
        found = {}
        for at, column in enumerate(self._usable.tolist()):
            if is_judged[column]:
                misses, spread = self._rule_misses(column) if shares[column] else (np.zeros(0), 0.0)
                guessed, plain = models[at].errors if at in models else (0.0, spread)
                if self._table.label_counts[column]:
                    error = guessed + shares[column] * (misses.sum() / max(len(misses), 1) - guessed)
                else:
                    exact = np.hypot.reduce(misses, initial=0) / max(len(misses), 1) ** 0.5
                    error = np.hypot(exact * shares[column] ** 0.5, guessed * (1 - shares[column]) ** 0.5)
                found[self._table.names[column]] = (float(error), float(spread if shares[column] else plain))
        return found

    def inapplicable(self, table: Table) -> Mask:
        """The gaps in rows that are like none in which their column was observed."""
        cells = self._deduced(table).cells if self.conditions else table.cells
        return meeting(self.conditions, cells) & np.isnan(cells)

    def _take_free_times(self, batch: Batch, fills: Floats) -> None:
        """A row that lacks its time gets one that its entity does not have yet."""
        for (keys, around), context in zip(self._around, batch.contexts, strict=True):
            if len(keys.time) == 1 and keys.time[0] in batch.table.names:
                at = batch.table.names.index(keys.time[0])
                gaps = np.flatnonzero(~np.isnan(fills[:, at]))
                if len(gaps) and batch.table.attributes[at].is_quantity and not self._settings.past_only:
                    free = around.panel.free_times(context.spots.entities[gaps], fills[gaps, at])
                    fills[gaps, at] = free.clip(
                        self._supports[self._usable[at]].low, self._supports[self._usable[at]].high
                    )

    def _rule_misses(self, column: int) -> tuple[Floats, float]:
        """How far off the observed cells would be deduced, and the error of the mean or mode."""
        rows = self._table.take(self._rows[: max(_CHECKED_ROWS, len(self._rows) // 4)])
        values, centre = rows.cells[:, column], centres(rows.select([column]))[0]
        misses = np.abs(self.rules.deduce_left_out(rows.cells, column) - values)
        misses, plain = misses[~np.isnan(misses)], (values - centre)[~np.isnan(values)]
        if rows.label_counts[column]:
            return np.sign(misses), np.count_nonzero(plain) / max(len(plain), 1)
        return misses, float(np.hypot.reduce(plain, initial=0) / max(len(plain), 1) ** 0.5)

    def _deduced(self, table: Table) -> Table:
        return table.with_cells(self.rules.deduce(table.cells)) if self.rules else table

    def _modelled(self, table: Table) -> Table:
        """The usable columns, each on its scale."""
        logged = [at for at, form in enumerate(self._forms) if form.offset is not None]
        if logged or len(self._usable) < len(table.names):
            table = table.select(self._usable)
            for at in logged:
                table.cells[:, at] = self._forms[at].modelled(table.cells[:, at])
        return Table(table.cells, table.attributes)

    def _batch(self, deduced: Table) -> Batch:
        modelled = self._modelled(deduced)
        contexts = (
            Context(around, modelled.cells, around.panel.locate(keys.places(deduced)))
            for keys, around in self._around
        )
        return Batch(modelled, tuple(contexts))

    @staticmethod
    def _neighbourly(places: Places, table: Table, copies: Ints) -> Places:
        """Neither a copy nor a row without weight is a neighbour."""
        counts = (copies == np.arange(len(table))) & (relative_weights(table) > 0)
        return places._replace(entities=np.where(counts, places.entities, np.nan))

"""Columns that are modelled together."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from weka_impute.algorithms.stacking.axes import Axes
from weka_impute.algorithms.stacking.expert import Evidence, Expert, Lesson
from weka_impute.algorithms.stacking.features import Features
from weka_impute.algorithms.stacking.grouping import Split
from weka_impute.algorithms.stacking.plan import COARSE, Planting, make_plan
from weka_impute.algorithms.stacking.shift import Shift
from weka_impute.common.parallel import thread_map
from weka_impute.learners.forest_bins import Codes
from weka_impute.learners.mixtures import Mixtures, Singles, fit_bank
from weka_impute.learners.rowwise import row_blocks
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Mask, Table

_BLOCK_VALUES = 2**18  # completed coordinates that one task holds
_SPARSE = 0.5  # the share of gaps from which a column gets a regression of its own


@dataclass(frozen=True, eq=False)
class Group(Stored):
    """Mixtures over some columns, and the rows from which a column's forests are grown on first need.

    Forests are many times larger than their rows and quick to grow again, so they are never saved.
    """

    columns: Ints  # positions in the whole table; the first `n_targets` are filled here, the rest only help
    n_targets: int
    table: Table  # these columns of the training rows, in random order
    mixtures: tuple[Mixtures, ...]
    plantings: tuple[Planting, ...]
    seed: int
    hints: Singles | None  # an overview's predictions of the targets' coordinates in the training rows

    def __post_init__(self) -> None:
        sound = 0 < self.n_targets <= len(self.columns) == len(self.table.attributes)
        sound = sound and len(self.mixtures) > COARSE and bool(self.plantings)
        if not sound or not all(0 <= p.source < len(self.mixtures) and p.n_trees > 0 for p in self.plantings):
            raise ValueError("a group's columns, mixtures and forests do not fit together")

    @classmethod
    def fit(
        cls, table: Table, split: Split, hints: Singles | None, high: bool, seed: int, jobs: int
    ) -> "Group":
        columns = np.array(split[0] + split[1])
        own = table.select(columns)
        axes = Axes(own)
        rows = axes.encode(own.cells)
        plan = make_plan(len(table), len(table.attributes), rows.shape[1], high)
        tasks = [(recipe, number) for recipe in plan.recipes for number in range(recipe.n_banks)]
        banks = iter(
            thread_map(lambda task: fit_bank(rows, own.row_weights, axes.dummies, *task, seed), tasks, jobs)
        )
        mixtures = tuple(Mixtures.of(r, [next(banks) for _ in range(r.n_banks)]) for r in plan.recipes)
        group = cls(columns, len(split[0]), own, mixtures, plan.plantings, seed, hints)
        vars(group).update(axes=axes, _rows=rows)  # as if the cached properties had run
        return group

    @property
    def n_parts(self) -> int:
        return 1 + len(self.mixtures) + (self.hints is not None) + len(self.plantings)

    @cached_property
    def axes(self) -> Axes:
        return Axes(self.table)

    @cached_property
    def features(self) -> Features:
        return Features(self.table, self.axes, self._rows)

    @cached_property
    def _rows(self) -> Singles:
        return self.axes.encode(self.table.cells)

    @cached_property
    def _experts(self) -> dict[int, Expert]:
        return {}

    def open_targets(self, gaps: Mask) -> list[int]:
        """The group's own positions of its targets, among the whole table's columns that have gaps."""
        return np.flatnonzero(gaps[self.columns[: self.n_targets]]).tolist()

    def experts(self, targets: list[int], jobs: int, stage: str | None = None) -> list[Expert]:
        """Each target's expert, which is the same whenever and with whichever others it is trained."""
        if untrained := [target for target in targets if target not in self._experts]:
            lessons = self.lessons(untrained, jobs)

            def train(target: int) -> None:
                self._experts[target] = Expert.train(lessons.pop(target), self.plantings)

            thread_map(train, untrained, jobs, stage)
        return [self._experts[target] for target in targets]

    def lessons(self, targets: list[int], jobs: int) -> dict[int, Lesson]:
        """The training rows that have each target, as they would look if they had not.

        Completions that had seen the target would carry it into the predictors. Forests would then trust
        them too much, and every estimate of error would be too low.
        """
        further = [self._shift.further_gaps(target, self._seed_of(target)) for target in targets]
        size = max(64, _BLOCK_VALUES // (len(targets) * len(self.axes.owners)))
        blocks = thread_map(
            partial(self._gather, targets, further, self.features), row_blocks(len(self.table), size), jobs
        )
        return {
            target: self._lesson(target, _joined(parts))
            for target, *parts in zip(targets, *blocks, strict=True)
        }

    def new_evidence(
        self, cells: Floats, hints: Singles | None, targets: list[int]
    ) -> Iterator[tuple[int, Ints, Evidence]]:
        """Each target that has gaps in these rows of the whole table, with those rows and their evidence."""
        own = cells[:, self.columns]
        asked = np.flatnonzero(np.isnan(own[:, targets]).any(axis=1))
        own = own[asked]
        rows, observed = self._encode(own)
        completions = [mixtures.complete(rows) for mixtures in self.mixtures]
        codes = {s: self.features.completed(observed, rows, completions[s]) for s in self._sources}
        filled = np.where(np.isnan(rows), completions[COARSE], rows)
        completions += [] if hints is None else [hints[asked]]
        for target in targets:
            gaps, (start, stop) = np.flatnonzero(np.isnan(own[:, target])), self.axes.spans[target]
            if len(gaps):
                guesses = [completion[gaps, start:stop] for completion in completions]
                whole = filled[gaps] if self._sparse[target] else None
                yield target, asked[gaps], Evidence(guesses, {s: codes[s][gaps] for s in codes}, whole)

    @cached_property
    def _sources(self) -> set[int]:
        return {planting.source for planting in self.plantings}

    @cached_property
    def _sparse(self) -> Mask:
        return self.table.gaps.mean(axis=0) > _SPARSE

    @cached_property
    def _shift(self) -> Shift:
        return Shift(self.table.gaps, self._rows, self.axes.owners)

    def _gather(
        self, targets: list[int], further: list[Mask | None], features: Features, block: slice
    ) -> list[Evidence]:
        """Each target's evidence in a block of the training rows."""
        cells, spans = self.table.cells[block], self.axes.spans[targets]
        plain = self._encode(cells)
        views = [
            plain if gaps is None else self._encode(np.where(gaps[block], np.nan, cells)) for gaps in further
        ]
        hidden = None if all(view is plain for view in views) else np.isnan([rows for rows, _ in views])
        completions = [
            mixtures.cross_complete(plain[0], block.start, spans, hidden) for mixtures in self.mixtures
        ]
        found = []
        for target, span, (rows, observed), *own in zip(targets, spans, views, *completions, strict=True):
            seen, place = ~np.isnan(cells[:, target]), slice(*span)
            codes = {s: features.completed(observed, rows, own[s], span)[seen] for s in self._sources}
            filled = None
            if self._sparse[target]:
                filled = np.where(np.isnan(rows), own[COARSE], rows)[seen]
                filled[:, place] = 0
            found.append(Evidence([completion[seen, place] for completion in own], codes, filled))
        return found

    def _seed_of(self, target: int) -> int:
        return (self.seed << 32) + (int(self.columns[target]) << 4)

    def _lesson(self, target: int, evidence: Evidence) -> Lesson:
        axis, values = self.axes.columns[target], self.table.cells[:, target]
        seen, seed = ~np.isnan(values), self._seed_of(target)
        place = slice(*self.axes.spans[target])
        if self.hints is not None:
            evidence.guesses.append(self.hints[seen, place])
        weights, chances = self.table.row_weights[seen], self.features.chances(target)
        return Lesson(
            axis,
            axis.target(values[seen]),
            self._rows[seen, place],
            weights,
            self._shift.relevance(target),
            evidence,
            chances,
            seed,
        )

    def _encode(self, cells: Floats) -> tuple[Singles, Codes]:
        rows = self.axes.encode(cells)
        return rows, self.features.observed(cells, rows)


def _joined(parts: list[Evidence]) -> Evidence:
    if len(parts) == 1:
        return parts[0]
    guesses = [np.concatenate(blocks) for blocks in zip(*(part.guesses for part in parts), strict=True)]
    codes = {source: np.concatenate([part.codes[source] for part in parts]) for source in parts[0].codes}
    filled = [part.filled for part in parts if part.filled is not None]
    return Evidence(guesses, codes, np.concatenate(filled) if filled else None)

"""Columns that are modelled together."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.blend.axes import Axes, select
from weka_impute.blend.expert import Evidence, Expert, Lesson
from weka_impute.blend.features import Features
from weka_impute.blend.grouping import Split
from weka_impute.blend.plan import Planting, make_plan
from weka_impute.learners.forest_bins import Codes
from weka_impute.learners.mixtures import Mixtures, Singles, fit_bank
from weka_impute.learners.rowwise import row_blocks
from weka_impute.parallel import thread_map
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Mask, Table

_BLOCK_VALUES = 2**18  # completed coordinates that one task holds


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
        sound = 0 < self.n_targets <= len(self.columns) == len(self.table.attributes) and self.plantings
        if not sound or not all(0 <= p.source < len(self.mixtures) and p.n_trees > 0 for p in self.plantings):
            raise ValueError("a group's columns, mixtures and forests do not fit together")

    @classmethod
    def fit(
        cls, table: Table, split: Split, hints: Singles | None, high: bool, seed: int, jobs: int
    ) -> "Group":
        columns = np.array(split[0] + split[1])
        own = select(table, columns)
        axes = Axes(own)
        rows = axes.encode(own.cells)
        plan = make_plan(len(table), len(table.attributes), rows.shape[1], high)
        tasks = [(recipe, number) for recipe in plan.recipes for number in range(recipe.n_banks)]
        banks = iter(
            thread_map(lambda task: fit_bank(rows, own.row_weights, axes.dummies, *task, seed), tasks, jobs)
        )
        mixtures = tuple(Mixtures.of(r, [next(banks) for _ in range(r.n_banks)]) for r in plan.recipes)
        group = cls(columns, len(split[0]), own, mixtures, plan.plantings, seed, hints)
        vars(group)["axes"] = axes  # as if the cached property had run
        return group

    @property
    def n_parts(self) -> int:
        return 1 + len(self.mixtures) + (self.hints is not None) + len(self.plantings)

    @cached_property
    def axes(self) -> Axes:
        return Axes(self.table)

    @cached_property
    def features(self) -> Features:
        return Features(self.table, self.axes, self.axes.encode(self.table.cells))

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
        spans, features = self.axes.spans[targets], self.features

        def gather(block: slice) -> list[Evidence]:
            cells = self.table.cells[block]
            rows, observed = self._encode(cells)
            seen = ~np.isnan(cells[:, targets].T)
            found = [Evidence([], {}) for _ in targets]
            for source, mixtures in enumerate(self.mixtures):
                completions = mixtures.cross_complete(rows, block.start, spans)
                for evidence, span, known, completion in zip(found, spans, seen, completions, strict=True):
                    evidence.guesses.append(completion[known, span[0] : span[1]])
                    if source in self._sources:
                        evidence.codes[source] = features.completed(observed, rows, completion, span)[known]
            return found

        size = max(64, _BLOCK_VALUES // (len(targets) * len(self.axes.owners)))
        blocks = thread_map(gather, row_blocks(len(self.table), size), jobs)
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
        completions += [] if hints is None else [hints[asked]]
        for target in targets:
            gaps, (start, stop) = np.flatnonzero(np.isnan(own[:, target])), self.axes.spans[target]
            if len(gaps):
                guesses = [completion[gaps, start:stop] for completion in completions]
                yield target, asked[gaps], Evidence(guesses, {s: codes[s][gaps] for s in codes})

    @cached_property
    def _sources(self) -> set[int]:
        return {planting.source for planting in self.plantings}

    def _lesson(self, target: int, evidence: Evidence) -> Lesson:
        axis, values = self.axes.columns[target], self.table.cells[:, target]
        seen, seed = ~np.isnan(values), (self.seed << 32) + (int(self.columns[target]) << 4)
        if self.hints is not None:
            evidence.guesses.append(self.hints[seen, slice(*self.axes.spans[target])])
        weights, chances = self.table.row_weights[seen], self.features.chances(target)
        return Lesson(axis, axis.target(values[seen]), weights, evidence, chances, seed)

    def _encode(self, cells: Floats) -> tuple[Singles, Codes]:
        rows = self.axes.encode(cells)
        return rows, self.features.observed(cells, rows)


def _joined(parts: list[Evidence]) -> Evidence:
    if len(parts) == 1:
        return parts[0]
    guesses = [np.concatenate(blocks) for blocks in zip(*(part.guesses for part in parts), strict=True)]
    return Evidence(guesses, {s: np.concatenate([part.codes[s] for part in parts]) for s in parts[0].codes})

"""The whole blend: groups of columns, each with the weights that its columns start from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.algorithms.stacking.confidence import train_judge
from weka_impute.algorithms.stacking.expert import Evidence, Expert
from weka_impute.algorithms.stacking.group import Group
from weka_impute.algorithms.stacking.grouping import Split, split_columns
from weka_impute.algorithms.stacking.overview import Overview
from weka_impute.algorithms.stacking.plan import sample_size
from weka_impute.algorithms.stacking.weights import column_weights, group_weights
from weka_impute.common.parallel import thread_map
from weka_impute.learners.mixtures import Singles
from weka_impute.learners.rowwise import row_blocks
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.stored import Stored
from weka_impute.table import Floats, Mask, Table

Answer = Callable[[Evidence], Floats]

_BLOCK_ROWS = 16384  # long blocks keep a forest in the processor's cache for many rows
_BLOCK_SCORES = 2**21
_THREAD_ROWS = 1000  # fewer rows are not worth a second thread
_LEARNING = "Learning columns"


@dataclass(frozen=True, eq=False)
class Ensemble(Stored):
    groups: tuple[Group, ...]
    priors: tuple[Floats, ...]  # for each group, the blend weights that suit its columns on the whole
    overview: Overview | None  # only if no group holds all columns

    def __post_init__(self) -> None:
        if [(group.n_parts,) for group in self.groups] != [prior.shape for prior in self.priors]:
            raise ValueError("the blend's weights do not fit its parts")

    @classmethod
    def fit(cls, table: Table, wanted: Mask, high: bool, seed: int, jobs: int) -> "Ensemble":
        """Fit mixtures for the wanted columns, and forests for those of them that have gaps."""
        sample = _sample(table, sample_size(len(table.attributes), high), seed)
        # A column that is constant in the sample is left to the mean or mode.
        usable = np.flatnonzero(np.fmin.reduce(sample.cells) < np.fmax.reduce(sample.cells))
        splits, has_gaps = split_columns(sample, usable, wanted), _has_gaps(table.cells)
        is_split = bool(splits) and sum(map(len, splits[0])) < len(usable)
        wide = (
            Overview.fit(sample, usable, seed, jobs) if is_split and Overview.is_affordable(sample) else None
        )
        # Threads go to groups if there are enough of them, and else to the work inside each.
        outer, inner = (jobs, 1) if len(splits) >= 2 * jobs else (1, jobs)
        stages = ("Learning groups of columns", None) if len(splits) > 1 else (None, _LEARNING)

        def fit_group(split: Split) -> tuple[Group, Floats]:
            hints = wide[0].of_columns(wide[1], split[0]) if wide else None
            group = Group.fit(sample, split, hints, high, seed, inner)
            experts = group.experts(group.open_targets(has_gaps), inner, stages[1])
            return group, group_weights([expert.products for expert in experts], group.n_parts)

        fitted = thread_map(fit_group, splits, outer, stages[0])
        return cls(
            tuple(group for group, _ in fitted),
            tuple(prior for _, prior in fitted),
            wide[0] if wide else None,
        )

    def errors(self, table: Table) -> dict[str, tuple[float, float]]:
        """For the columns with gaps, in order, the estimated error of the fills and that of mean/mode."""
        has_gaps, found = _has_gaps(table.cells), {}
        for number, group in enumerate(self.groups):
            targets = group.open_targets(has_gaps)
            for target, (expert, shares) in zip(targets, self._blends(number, targets, 1), strict=True):
                column = int(group.columns[target])
                found[column] = expert.errors(shares, table.attributes[column].integer)
        return {table.names[column]: found[column] for column in sorted(found)}

    def fill(self, cells: Floats, jobs: int) -> Floats:
        """The fill of every gap; NaN elsewhere."""

        def fillers(number: int, targets: list[int]) -> list[Answer]:
            return [_filler(*pair) for pair in self._blends(number, targets, jobs)]

        return self._answer(cells, fillers, jobs)

    def confidence(self, cells: Floats, tolerance: float, jobs: int) -> Floats:
        """For every gap, the probability that its fill is right; NaN elsewhere."""

        def judges(number: int, targets: list[int]) -> list[Answer]:
            group, known = self.groups[number], self._judges.setdefault((number, tolerance), {})
            if new := [target for target in targets if target not in known]:
                blends = dict(zip(new, self._blends(number, new, jobs), strict=True))
                lessons = group.lessons(new, jobs)

                def train(target: int) -> Answer:
                    whole = group.table.attributes[target].integer
                    return train_judge(*blends[target], lessons.pop(target), tolerance, whole)

                known.update(zip(new, thread_map(train, new, jobs, "Learning confidence"), strict=True))
            return [known[target] for target in targets]

        return self._answer(cells, judges, jobs)

    def _answer(self, cells: Floats, prepare: Callable[[int, list[int]], list[Answer]], jobs: int) -> Floats:
        """Put to every gap the question that `prepare(group number, targets)` gives for its column."""
        has_gaps, answers = _has_gaps(cells), np.full(cells.shape, np.nan, order="F")
        share = max(_THREAD_ROWS, -(-len(cells) // jobs))  # rows are independent, so any split will do
        wide, tasks = self.overview and (self.overview, self.overview.hints(cells, jobs)), []
        for number, group in enumerate(self.groups):
            if targets := group.open_targets(has_gaps):
                asks = dict(zip(targets, prepare(number, targets), strict=True))
                size = min(share, _BLOCK_ROWS, _BLOCK_SCORES // (int(group.table.label_counts.max()) + 1) + 1)
                hints = wide[0].of_columns(wide[1], group.columns[: group.n_targets]) if wide else None
                tasks += [
                    (group, asks, block, None if hints is None else hints[block])
                    for block in row_blocks(len(cells), size)
                ]

        def answer(task: tuple[Group, dict[int, Answer], slice, Singles | None]) -> None:
            group, asks, block, hints = task
            for target, rows, evidence in group.new_evidence(cells[block], hints, list(asks)):
                answers[block.start + rows, group.columns[target]] = asks[target](evidence)

        thread_map(answer, tasks, jobs, "Filling rows")
        return answers

    def _blends(self, number: int, targets: list[int], jobs: int) -> list[tuple[Expert, Floats]]:
        """Each target's expert, and the shares of its parts."""
        experts = self.groups[number].experts(targets, jobs, _LEARNING)
        for expert in experts:
            if expert not in self._shares:
                self._shares[expert] = column_weights(expert.products, self.priors[number])
        return [(expert, self._shares[expert]) for expert in experts]

    @cached_property
    def _shares(self) -> dict[Expert, Floats]:
        return {}

    @cached_property
    def _judges(self) -> dict[tuple[int, float], dict[int, Answer]]:
        return {}


def _has_gaps(cells: Floats) -> Mask:
    return np.asarray(np.isnan(cells).any(axis=0))


def _filler(expert: Expert, shares: Floats) -> Answer:
    return lambda evidence: expert.axis.decode(expert.predict(evidence, shares))


def _sample(table: Table, size: int, seed: int) -> Table:
    """Rows in random order, with weights that average 1."""
    sample = table.take(np.random.default_rng(seed).permutation(sample_rows(table, size, seed)))
    return Table(sample.cells, table.attributes, None if table.weights is None else relative_weights(sample))

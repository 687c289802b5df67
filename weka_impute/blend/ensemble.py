"""The whole blend: groups of columns, each with the weights that its columns start from."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.blend.expert import Evidence, Expert
from weka_impute.blend.group import Group
from weka_impute.blend.grouping import split_columns
from weka_impute.blend.plan import make_plan, sample_size
from weka_impute.blend.weights import column_weights, group_weights
from weka_impute.learners.gaussian_fit import relative_weights, sample_rows
from weka_impute.learners.rowwise import row_blocks
from weka_impute.parallel import thread_map
from weka_impute.stored import Stored
from weka_impute.table import Floats, Table

Answer = Callable[[Evidence], Floats]

_BLOCK_ROWS = 16384  # long blocks keep a forest in the processor's cache for many rows
_BLOCK_SCORES = 2**21


@dataclass(frozen=True, eq=False)
class Ensemble(Stored):
    groups: tuple[Group, ...]
    priors: tuple[Floats, ...]  # for each group, the blend weights that suit its columns on the whole

    @classmethod
    def fit(cls, table: Table, high: bool, seed: int, jobs: int) -> "Ensemble":
        """Fit the mixtures, and the forests of the columns that have gaps."""
        sample = _sample(table, sample_size(len(table.attributes), high), seed)
        # A column that is constant in the sample is left to the mean or mode.
        varied = np.flatnonzero(np.fmin.reduce(sample.cells) < np.fmax.reduce(sample.cells))
        if not len(varied):
            return cls((), ())
        splits = split_columns(Table(sample.cells[:, varied], tuple(table.attributes[c] for c in varied)))
        plan, has_gaps = make_plan(len(sample), len(varied), high), table.gaps.any(axis=0)
        # Threads go to groups if there are enough of them, and else to the work inside each.
        outer, inner = (jobs, 1) if len(splits) >= 2 * jobs else (1, jobs)
        stages = ("Learning groups of columns", None) if len(splits) > 1 else (None, "Learning columns")

        def fit_group(split: tuple[list[int], list[int]]) -> tuple[Group, Floats]:
            targets, helpers = (varied[columns].tolist() for columns in split)
            group = Group.fit(sample, targets, helpers, plan, seed, inner)
            experts = group.experts(group.open_targets(has_gaps), inner, stages[1])
            return group, group_weights([expert.products for expert in experts], group.n_parts)

        return cls(*zip(*thread_map(fit_group, splits, outer, stages[0]), strict=True))

    def errors(self, table: Table) -> dict[str, tuple[float, float]]:
        """For the columns with gaps, in order, the estimated error of the fills and that of mean/mode."""
        has_gaps, found = table.gaps.any(axis=0), {}
        for number, group in enumerate(self.groups):
            for target in group.open_targets(has_gaps):
                expert, shares = self._weighted(number, target)
                column = int(group.columns[target])
                found[column] = expert.errors(shares, table.attributes[column].integer)
        return {table.names[column]: found[column] for column in sorted(found)}

    def fill(self, cells: Floats, jobs: int) -> Floats:
        """The fill of every gap; NaN elsewhere."""

        def prepare(number: int, targets: list[int]) -> list[Answer]:
            self.groups[number].experts(targets, jobs, "Learning columns")
            return [_filler(*self._weighted(number, target)) for target in targets]

        return self._answer(cells, prepare, jobs)

    def _answer(self, cells: Floats, prepare: Callable[[int, list[int]], list[Answer]], jobs: int) -> Floats:
        """Put to every gap the question that `prepare(group number, targets)` gives for its column."""
        has_gaps, answers = np.isnan(cells).any(axis=0), np.full(cells.shape, np.nan, order="F")
        tasks = []
        for number, group in enumerate(self.groups):
            if targets := group.open_targets(has_gaps):
                asks = dict(zip(targets, prepare(number, targets), strict=True))
                most = min(_BLOCK_ROWS, _BLOCK_SCORES // max(1, int(group.table.label_counts.max())) + 1)
                size = min(most, max(256, -(-len(cells) // jobs)))  # rows are independent: any split will do
                tasks += [(group, asks, block) for block in row_blocks(len(cells), size)]

        def answer(task: tuple[Group, dict[int, Answer], slice]) -> None:
            group, asks, block = task
            for target, rows, evidence in group.new_evidence(cells[block], list(asks)):
                answers[block.start + rows, group.columns[target]] = asks[target](evidence)

        thread_map(answer, tasks, jobs, "Filling rows")
        return answers

    def _weighted(self, number: int, target: int) -> tuple[Expert, Floats]:
        (expert,) = self.groups[number].experts([target], 1)
        if expert not in self._shares:
            self._shares[expert] = column_weights(expert.products, self.priors[number])
        return expert, self._shares[expert]

    @cached_property
    def _shares(self) -> dict[Expert, Floats]:
        return {}


def _filler(expert: Expert, shares: Floats) -> Answer:
    return lambda evidence: expert.axis.decode(expert.predict(evidence, shares))


def _sample(table: Table, size: int, seed: int) -> Table:
    """Rows in random order, with weights that average 1."""
    sample = table.take(np.random.default_rng(seed).permutation(sample_rows(table, size, seed)))
    return Table(sample.cells, table.attributes, None if table.weights is None else relative_weights(sample))

"""The stack of a whole table: its blocks of columns, and a model of each column that is asked for."""

from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import replace

import numpy as np

from weka_impute.algorithms.stacking.block import Block, Hints, encoding_of
from weka_impute.algorithms.stacking.column import Answer, ColumnLearners, ColumnModel
from weka_impute.algorithms.stacking.experiment import find_experiments
from weka_impute.algorithms.stacking.form import Form
from weka_impute.algorithms.stacking.member import Batch
from weka_impute.algorithms.stacking.plan import make_plan
from weka_impute.algorithms.stacking.stacker import prior_weights
from weka_impute.algorithms.stacking.wide import (
    WIDEST,
    LinearColumn,
    Split,
    WideModel,
    split_columns,
)
from weka_impute.common.parallel import thread_map
from weka_impute.learners.mixtures import Singles
from weka_impute.learners.rowwise import row_blocks
from weka_impute.learners.twins import has_twins
from weka_impute.table import Floats, Ints, Mask

_TASK_ROWS = 16384  # long tasks keep a forest in the processor's cache for many rows
_TASK_SCORES = 2**21
_THREAD_CELLS = 8000  # in fewer, threads only wait for each other
_LEARNING = "Learning columns"


class Ensemble:
    """Learns from rows in random order, whose columns all vary and are on their forms' scales.

    `related` is as from `related_rows`. The wanted columns that have gaps are learnt at once, and any
    other on first need; a column's model is the same whenever it is learnt.
    """

    def __init__(
        self,
        batch: Batch,
        related: list[tuple[Ints, Mask]],
        forms: list[Form],
        wanted: Mask,
        high: bool,
        seed: int,
        jobs: int,
    ) -> None:
        table, self._forms = batch.table, forms
        encoding, has_gaps = encoding_of(table), table.has_gaps
        self._wide, stacked = None, wanted
        if encoding.width > WIDEST:
            copies = np.arange(len(table)) if batch.contexts else related[0][0]
            self._wide = WideModel(table, encoding, copies, seed)
            # Neighbours in time or in a group are worth the time that they take in every column.
            stacked = wanted if batch.contexts else self._wide.worth_stacking(wanted, high)
        self._unstacked, self._linear = wanted & ~stacked, dict[int, LinearColumn]()
        self._hints: Hints = self._wide.training_hints if self._wide else {}
        self._priors: dict[tuple[Block, tuple[str, ...]], Floats] = {}
        self._models: dict[int, ColumnModel] = {}
        self._calibrators: dict[float, dict[int, Answer]] = defaultdict(dict)
        parts = [
            (units, split)
            for units, columns in related
            if (stacked & columns).any()
            for split in split_columns(table, encoding, stacked & columns)
        ]
        is_timed = any(context.surroundings.panel.clock for context in batch.contexts)
        experiments = find_experiments(table, encoding)
        # Threads go to blocks if there are enough of them, and else to the work inside each.
        outer, inner = (jobs, 1) if len(parts) >= 2 * jobs else (1, jobs)
        # The mixtures alone hold Python's lock so seldom that threads pay in any table.
        column_jobs = inner if table.cells.size > _THREAD_CELLS else 1
        stages = ("Learning groups of columns", None) if len(parts) > 1 else (None, _LEARNING)

        def fit_block(part: tuple[Ints, Split]) -> Block:
            units, (targets, helpers) = part
            columns = np.array(targets + helpers)
            plan = make_plan(len(table), len(table.names), int(np.diff(encoding.starts)[columns].sum()), high)
            twins = not is_timed and has_twins(table.select(columns), units)
            plan = replace(plan, twins=twins, experiments=experiments)
            block = Block(batch, encoding, columns, len(targets), units, plan, seed, inner)
            learnt = self._train(
                block, [column for column in targets if has_gaps[column]], column_jobs, stages[1]
            )
            for names in {stacker.names for stacker, _ in learnt.values()}:
                alike = [stacker for stacker, _ in learnt.values() if stacker.names == names]
                self._priors[block, names] = prior_weights(alike)
            self._weigh(block, learnt)
            return block

        self._blocks = thread_map(fit_block, parts, outer, stages[0])

    def models(self, columns: Mask, jobs: int) -> dict[int, ColumnModel | LinearColumn]:
        """Of those of these columns that are wanted."""
        return {**self._stacked_models(columns, jobs), **self._linear_models(columns)}

    def _linear_models(self, columns: Mask) -> dict[int, LinearColumn]:
        asked = np.flatnonzero(columns & self._unstacked).tolist()
        for column in asked:
            if column not in self._linear and self._wide:
                self._linear[column] = self._wide.column(column, self._forms[column])
        return {column: self._linear[column] for column in asked}

    def _stacked_models(self, columns: Mask, jobs: int) -> dict[int, ColumnModel]:
        for block in self._blocks:
            untrained = [column for column in block.targets if columns[column] and column not in self._models]
            self._weigh(block, self._train(block, untrained, jobs, _LEARNING))
        return {
            column: self._models[column]
            for column in np.flatnonzero(columns).tolist()
            if column in self._models
        }

    def fill(self, batch: Batch, jobs: int) -> Floats:
        """The fill of every gap, on its natural scale; NaN elsewhere."""
        models = self._stacked_models(batch.table.has_gaps, jobs)
        by_hints = {column: model.fill for column, model in self._linear_models(batch.table.has_gaps).items()}
        return self._answer(batch, {column: model.fill for column, model in models.items()}, by_hints, jobs)

    def confidence(self, batch: Batch, tolerance: float, jobs: int) -> Floats:
        """For every gap, the probability that its fill is right; NaN elsewhere."""
        models, known = self._stacked_models(batch.table.has_gaps, jobs), self._calibrators[tolerance]
        for block in self._blocks:
            if new := [column for column in block.targets if column in models and column not in known]:
                sets = block.training_sets(new, jobs, self._hints).values()
                found = thread_map(
                    lambda own: models[own.column].calibrator(own, tolerance),
                    sets,
                    jobs,
                    "Learning confidence",
                )
                known.update(zip(new, found, strict=True))
        linear = self._linear_models(batch.table.has_gaps)
        by_hints = {column: model.calibrator(tolerance) for column, model in linear.items()}
        return self._answer(batch, {column: known[column] for column in models}, by_hints, jobs)

    def _train(
        self, block: Block, columns: list[int], jobs: int, stage: str | None
    ) -> dict[int, ColumnLearners]:
        sets = block.training_sets(columns, jobs, self._hints) if columns else {}

        def train(column: int) -> ColumnLearners:
            return ColumnLearners.train(sets.pop(column), self._forms[column])

        return dict(zip(columns, thread_map(train, columns, jobs, stage), strict=True))

    def _weigh(self, block: Block, learnt: dict[int, ColumnLearners]) -> None:
        for column, (stacker, zeros) in learnt.items():
            weights = stacker.weights(self._priors.get((block, stacker.names)))
            self._models[column] = ColumnModel(stacker, zeros, weights, self._forms[column])

    def _answer(
        self,
        batch: Batch,
        questions: dict[int, Answer],
        by_hints: Mapping[int, Callable[[Singles], Floats]],
        jobs: int,
    ) -> Floats:
        """Put to every gap the question of its column."""
        table, answers = batch.table, np.full(batch.table.cells.shape, np.nan, order="F")
        jobs = min(jobs, table.cells.size // _THREAD_CELLS + 1)
        share = -(-len(table) // jobs) or 1  # rows are independent, so any split will do
        hints = self._wide.hints(table.cells, jobs) if self._wide and (questions or by_hints) else {}
        tasks = []
        for column, question in by_hints.items():
            gaps = np.isnan(table.cells[:, column])
            answers[gaps, column] = question(hints[column][gaps])
        for block in self._blocks:
            if columns := [column for column in block.targets if column in questions]:
                size = min(
                    share, _TASK_ROWS, _TASK_SCORES // (int(table.label_counts[columns].max()) + 1) + 1
                )
                tasks += [(block, columns, rows) for rows in row_blocks(len(table), size)]

        def answer(task: tuple[Block, list[int], slice]) -> None:
            block, columns, rows = task
            part = Batch(table.take(rows), tuple(context.take(rows) for context in batch.contexts))
            own = {column: hints[column][rows] for column in columns if column in hints}
            for column, inputs in block.inputs(part, own, columns):
                answers[rows.start + inputs.rows, column] = questions[column](inputs)

        thread_map(answer, tasks, jobs, "Filling rows")
        return answers

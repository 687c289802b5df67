"""The learners that a method uses for each kind of column, and how their predictions combine."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from weka_impute.common.parallel import thread_map
from weka_impute.learners.interface import Learner, Predictor
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Table

Estimate = tuple[Floats, Floats]
"""A value for each row, and the doubt about it: lower is surer."""


@dataclass(frozen=True, eq=False)
class Aggregator(Stored):
    """Turns the learners' predictions for one column into values."""

    low: float = -np.inf
    high: float = np.inf
    unseen: Ints | None = None  # labels that must not be predicted

    def __call__(self, predictions: Sequence[Floats]) -> Estimate:
        if predictions[0].ndim == 2:
            chances = predictions[0].copy()
            if self.unseen is not None:
                chances[:, self.unseen] = -1
            return chances.argmax(axis=1).astype(np.float64), -chances.max(axis=1)
        kept = np.clip(predictions, self.low, self.high)
        return sum(kept[1:], kept[0]) / len(kept), kept.max(axis=0) - kept.min(axis=0)


@dataclass(frozen=True, eq=False)
class ColumnModel(Stored):
    predictors: tuple[Predictor, ...]
    aggregator: Aggregator

    def predict(self, cells: Floats, column: int) -> Floats:
        if not self.predictors:
            return np.full(len(cells), self.aggregator.low)
        return self.aggregator([predictor.lent_to(column).predict(cells) for predictor in self.predictors])[0]


class _LazyRounds:
    """Rounds that keep their last estimates until the labelled rows have grown by a tenth."""

    def __init__(self, play: Callable[[Ints, Floats, Ints], Estimate], n_rows: int) -> None:
        self._play = play
        self._n_learnt = 0
        self._rows, self._labels = np.empty(0, np.intp), np.empty(0)
        self._estimate = np.full((2, n_rows), np.nan)

    def __call__(self, rows: Ints, labels: Floats, wanted: Ints) -> Estimate:
        self._rows, self._labels = np.concatenate([self._rows, rows]), np.concatenate([self._labels, labels])
        if 10 * len(self._rows) >= self._n_learnt or np.isnan(self._estimate[1, wanted]).any():
            self._estimate[:] = np.nan
            self._estimate[:, wanted] = self._play(self._rows, self._labels, wanted)
            self._n_learnt += len(self._rows)
            self._rows, self._labels = self._rows[:0], self._labels[:0]
        return self._estimate[0, wanted], self._estimate[1, wanted]


@dataclass(frozen=True, eq=False)
class Committee(Stored):
    """One learner for labels, and one or more for numbers, whose predictions are averaged."""

    nominal: Learner
    numeric: tuple[Learner, ...]
    bounded: bool = True  # keep each learner to the column's observed range or labels

    @property
    def native(self) -> bool:
        return all(learner.native for learner in (self.nominal, *self.numeric))

    def prepared(self, table: Table) -> "Committee":
        numeric = tuple(learner.prepared(table) for learner in self.numeric)
        return Committee(self.nominal.prepared(table), numeric, self.bounded)

    def needs_learning(self, table: Table, target: int) -> bool:
        """Whether there is any choice of value for this column; it must have an observed cell."""
        if self.bounded:
            return bool(np.nanmin(table.cells[:, target]) < np.nanmax(table.cells[:, target]))
        return bool(table.label_counts[target] != 1)

    def train(self, table: Table, target: int, jobs: int) -> ColumnModel:
        """A model of the target from all the rows of `table`."""
        if not self.needs_learning(table, target):
            only = float(table.cells[0, target])
            return ColumnModel((), Aggregator(only, only))
        learners = self._learners(table, target)
        predictors = self._side_by_side(lambda learner: learner.train(table, target, jobs), learners, jobs)
        return ColumnModel(tuple(predictors), self._aggregator(table, target))

    def rounds(self, table: Table, target: int, jobs: int) -> Callable[[Ints, Floats, Ints], Estimate]:
        """Like a learner's rounds, for the whole committee."""
        plays = [learner.rounds(table, target, jobs) for learner in self._learners(table, target)]
        aggregator = self._aggregator(table, target)

        def play(rows: Ints, labels: Floats, wanted: Ints) -> Estimate:
            return aggregator(self._side_by_side(lambda member: member(rows, labels, wanted), plays, jobs))

        return _LazyRounds(play, len(table)) if self.native else play

    def _learners(self, table: Table, target: int) -> tuple[Learner, ...]:
        return (self.nominal,) if table.attributes[target].is_nominal else self.numeric

    def _aggregator(self, table: Table, target: int) -> Aggregator:
        values = table.cells[:, target]
        if not self.bounded:
            return Aggregator()
        if table.attributes[target].is_nominal:
            return Aggregator(unseen=np.setdiff1d(np.arange(table.label_counts[target]), values))
        return Aggregator(float(values.min()), float(values.max()))

    def _side_by_side(self, work: Callable, members: Sequence, jobs: int) -> list:
        # WEKA's learners get a thread each, so that the slowest does not wait its turn. Native ones are so
        # quick that threads would cost more than they save.
        return thread_map(work, members, len(members) if jobs > 1 and not self.native else 1)

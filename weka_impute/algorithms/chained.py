"""The loop that IRSSI and IRMI share: visit each column in turn, and model it from the others."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from weka_impute.common import progress
from weka_impute.common.java_compat import hash_order, number_hash
from weka_impute.learners.centres import centres, median
from weka_impute.learners.committee import ColumnModel, Committee
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Mask, Table


@dataclass(frozen=True, eq=False)
class Visit(Stored):
    """All that a visit changed, which is enough to replay it and to train its closing model."""

    column: int
    adopted: Ints  # rows with a gap that self-training labelled, in that order
    labels: Floats  # what it labelled them
    values: Floats  # the new value of every gap of the column
    model: ColumnModel | None = None  # what gave those values, if it is kept


@dataclass(frozen=True)
class SelfTraining:
    """In each round, learn from the labelled rows and adopt the surest of the others.

    With no rounds and `relabel`, this is IRMI's plain visit.
    """

    rounds: int
    share: float = 0.0
    share_of: Literal["gaps", "observed"] = "gaps"
    relabel: bool = False  # end by predicting every gap again

    def visit(self, committee: Committee, working: Table, column: int, gaps: Mask, jobs: int) -> Visit:
        play = committee.rounds(working, column, jobs)
        values = working.cells[:, column].copy()
        newest, waiting = np.flatnonzero(~gaps), np.flatnonzero(gaps)
        pool = len(waiting) if self.share_of == "gaps" else len(newest)
        batch = max(1, int(self.share * pool + 1e-9))
        adopted = waiting[:0]
        for _ in range(min(self.rounds, -(-len(waiting) // batch))):
            guesses, doubt = play(newest, values[newest], waiting)
            surest = np.argsort(doubt, kind="stable")[:batch]
            newest, waiting = waiting[surest], np.delete(waiting, surest)
            values[newest] = guesses[surest]
            adopted = np.concatenate([adopted, newest])
        final = play(newest, values[newest], np.flatnonzero(gaps))[0] if self.relabel else values[gaps]
        return Visit(column, adopted, values[adopted], final)


@dataclass(frozen=True)
class Refitting(SelfTraining):
    """IRMI's plain visit, which keeps its model so that other rows can take the same steps."""

    rounds: int = 0
    relabel: bool = True

    def visit(self, committee: Committee, working: Table, column: int, gaps: Mask, jobs: int) -> Visit:
        model = committee.train(working.take(~gaps), column, jobs)
        values = model.predict(working.cells[gaps], column)
        return Visit(column, np.empty(0, np.intp), np.empty(0), values, model)


@dataclass(frozen=True)
class Loop:
    """Epochs of visits, until every column is stable."""

    committee: Committee
    self_training: SelfTraining
    epochs: int
    epsilon: float
    fewest_gaps_first: bool = False
    raw_units: bool = False  # measure change in a column's own units, not in standard deviations
    stop_on_rise: bool = False  # a column is also done once its change no longer falls

    def run(self, table: Table, jobs: int) -> tuple[list[Visit], list[float]]:
        """The visits made, and for each epoch the sum of their squared changes."""
        gaps = table.gaps
        working = table.with_cells(first_guess(table))
        committee = self.committee.prepared(working)
        unstable = self._order(table)
        visits: list[Visit] = []
        changes: list[float] = []
        latest = dict.fromkeys(unstable, np.inf)
        while unstable and len(changes) < self.epochs:
            changes.append(0.0)
            epoch = list(unstable)
            stage = f"epoch {len(changes)}"
            progress.report(stage, 0, len(epoch))
            for done, column in enumerate(epoch, start=1):
                rows = gaps[:, column]
                visit = self.self_training.visit(committee, working, column, rows, jobs)
                steps = (working.cells[rows, column] - visit.values) / self._unit(table, column)
                change = float(np.square(steps).sum())
                working.cells[rows, column] = visit.values
                visits.append(visit)
                changes[-1] += change
                if change < self.epsilon or (self.stop_on_rise and change >= latest[column]):
                    unstable.remove(column)
                latest[column] = change
                progress.report(stage, done, len(epoch))
        return visits, changes

    def _order(self, table: Table) -> list[int]:
        counts = table.gaps.sum(axis=0)
        return [
            column
            for column in np.argsort(counts if self.fewest_gaps_first else -counts, kind="stable").tolist()
            if column != table.class_index
            and 0 < counts[column] < len(table)
            and self.committee.needs_learning(table, column)
        ]

    def _unit(self, table: Table, column: int) -> float:
        if self.raw_units or table.attributes[column].is_nominal:
            return 1.0
        return float(np.nanstd(table.cells[:, column])) or 1.0


def first_guess(table: Table) -> Floats:
    """The cells with each gap set to its column's centre, and the class blank."""
    cells = np.where(np.isfinite(table.cells), table.cells, starting_values(table))
    if table.class_index is not None:
        cells[:, table.class_index] = np.nan
    return cells


def starting_values(table: Table) -> Floats:
    """Each column's median or mode, or 0 if it is empty. As in the original, row weights do not count."""
    found = centres(replace(table, weights=None), median, _mode)
    return np.where(np.isnan(found), 0, found)


def _mode(values: Floats, _: Floats | None) -> float:
    """The original breaks a tie by the order of a Java HashMap that was filled in row order."""
    labels, first_rows, counts = np.unique(values, return_index=True, return_counts=True)
    inserted = np.argsort(first_rows)
    iterated = inserted[hash_order([number_hash(label) for label in labels[inserted]])]
    return float(labels[iterated[counts[iterated].argmax()]])

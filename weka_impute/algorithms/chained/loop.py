"""Epochs of visits, until every column is stable."""

from dataclasses import dataclass

import numpy as np

from weka_impute.algorithms.chained.start import first_guess
from weka_impute.algorithms.chained.visit import SelfTraining, Visit
from weka_impute.common import progress
from weka_impute.learners.panel import Panel
from weka_impute.table import Table


@dataclass(frozen=True)
class Loop:
    panel: Panel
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
        panel = self.panel.prepared(working)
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
                visit = self.self_training.visit(panel, working, column, rows, jobs)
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
            and self.panel.needs_learning(table, column)
        ]

    def _unit(self, table: Table, column: int) -> float:
        if self.raw_units or table.attributes[column].is_nominal:
            return 1.0
        return float(np.nanstd(table.cells[:, column])) or 1.0

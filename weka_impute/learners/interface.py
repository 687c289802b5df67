"""The one interface of column learners, WEKA's and native ones alike.

A prediction is one number for each row, or for a nominal target one row of label probabilities.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import ClassVar

from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Table

ROUND_ROWS = 2000  # in self-training, a native tree chooses its splits on at most so many rows

Round = Callable[[Ints, Floats, Ints], Floats]
"""`round(rows, labels, wanted)` also learns from `rows` with their `labels`, and predicts `wanted`."""


@dataclass(frozen=True, eq=False)
class Predictor(Stored):
    """A trained model of one column."""

    def predict(self, cells: Floats) -> Floats:
        """Predictions for rows that may have gaps. The target's own cells are not read."""
        raise NotImplementedError

    def lent_to(self, column: int) -> "Predictor":
        """The predictor as it acts when the original IRSSI has it fill another numeric column."""
        return self


@dataclass(frozen=True, eq=False)
class Learner(Stored):
    """A recipe for predictors. The same rows in the same order always give the same predictor."""

    # A native learner is quick, its predictors can be saved, and it copes with the gaps it was trained on.
    # WEKA's are trained again from stored rows, and have their own ways with a gap.
    native: ClassVar[bool] = True

    def prepared(self, table: Table) -> "Learner":
        """The learner for tables like this one, with whatever all their columns' models can share."""
        return self

    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        """Learn from every row of the table; none has a gap in the target."""
        raise NotImplementedError

    def rounds(self, table: Table, target: int, jobs: int) -> Round:
        """Self-training on the table's rows. A learner may do better than to start afresh in each round."""
        cells = table.cells.copy()
        labelled: list[int] = []

        def play(rows: Ints, labels: Floats, wanted: Ints) -> Floats:
            cells[rows, target] = labels
            labelled.extend(rows.tolist())
            return self.train(table.with_cells(cells).take(labelled), target, jobs).predict(cells[wanted])

        return play

"""One visit to one column."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from weka_impute.learners.panel import ColumnModel, Panel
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

    def visit(self, panel: Panel, working: Table, column: int, gaps: Mask, jobs: int) -> Visit:
        play = panel.rounds(working, column, jobs)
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

    def visit(self, panel: Panel, working: Table, column: int, gaps: Mask, jobs: int) -> Visit:
        model = panel.train(working.take(~gaps), column, jobs)
        values = model.predict(working.cells[gaps], column)
        return Visit(column, np.empty(0, np.intp), np.empty(0), values, model)

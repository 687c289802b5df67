"""The measurements of the MLP paper. A task's split and gaps depend on its seed and never on its method."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from weka_impute.imputers.svm import SVMImputer
from weka_impute.neural.criteria import judge
from weka_impute.neural.perturbation import perturb
from weka_impute.neural.selection import Grid, select
from weka_impute.neural.training import Exercise, train
from weka_impute.studies.neighbours import neighbours_accuracy
from weka_impute.studies.tasks import Task, seed_of
from weka_impute.studies.variants import make_imputer
from weka_impute.table import Floats, Mask, Table

Protocol = Literal["non-monotone", "monotone"]

_TRAINING_SHARE = 0.7
_RATE = 0.05
_BLOCK_SHARE = 0.3


@dataclass(frozen=True, eq=False)
class Trial:
    """A table without its class and constant columns, the same with gaps, and the rows to train on."""

    true: Table
    holed: Table
    training: Mask
    block: Mask | None  # the columns that the test rows lack, in the monotone protocol
    seed: int

    @classmethod
    def of(cls, table: Table, protocol: Protocol, seed: int) -> "Trial":
        true, rng = _inputs(table), np.random.default_rng(seed)
        rows, columns = true.cells.shape
        training = rng.permutation(rows) < round(_TRAINING_SHARE * rows)
        if protocol == "non-monotone":
            return cls(true, perturb(true, _RATE, seed + 1), training, None, seed)
        block = rng.permutation(columns) < max(1, round(_BLOCK_SHARE * columns))
        holed = true.with_cells(np.where(~training[:, None] & block, np.nan, true.cells))
        return cls(true, holed, training, block, seed)

    def fill(self, method: str, grid: Grid | None) -> tuple[Floats, dict[str, Any]]:
        """All rows, filled by a method that has seen only the training rows, and the settings it selected.

        Only the perceptron is shown the values that were hidden there: they are its targets.
        """
        seen = self.holed.take(self.training)
        if method == "mlp" and grid:
            exercise = Exercise.of(self.true.take(self.training), seen, self.block)
            best = select(exercise, grid, self.seed)[0]
            chosen = {name: best[name] for name in ("rule", "hidden", "epochs")}
            network = train(exercise, **chosen, starts=grid.starts, seed=self.seed).perceptron
            return np.where(self.holed.gaps, network.predict(self.holed.cells), self.holed.cells), chosen
        options = {"select": True, "folds": grid.folds} if grid else {}
        imputer = make_imputer(method, self.seed, **options).fit(seen)
        chosen = dict(imputer.summary_.training.chosen) if isinstance(imputer, SVMImputer) else {}
        return imputer.transform(self.holed).cells, chosen


@dataclass(frozen=True, eq=False)
class CriteriaTask(Task):
    """The paper's criteria at the gaps of the test rows."""

    name: str
    table: Table
    protocol: Protocol
    repeat: int
    method: str
    grid: Grid | None  # for the methods that select their settings
    seed: int

    def run(self) -> dict[str, Any]:
        trial = Trial.of(self.table, self.protocol, seed_of(self.seed, self.repeat))
        fills, chosen = trial.fill(self.method, self.grid)
        tested = ~trial.training[:, None] & ~trial.true.gaps
        # Not the paper's definition, but a clue to its figures.
        with_observed = judge(trial.true, tested, fills).r_squared
        criteria = judge(trial.true, tested & trial.holed.gaps, fills).totals
        return criteria | {"r_squared_with_observed": with_observed, "chosen": chosen}


@dataclass(frozen=True, eq=False)
class NeighboursTask(Task):
    """The accuracy of k-NN on a complete table, and on that table after a method has filled 5% of gaps."""

    name: str
    table: Table
    repeat: int
    method: str
    grid: Grid | None
    seed: int

    def run(self) -> dict[str, Any]:
        trial = Trial.of(self.table, "non-monotone", seed_of(self.seed, self.repeat))
        cells = self.table.cells.copy()
        cells[:, [self.table.names.index(name) for name in trial.true.names]] = trial.fill(
            self.method, self.grid
        )[0]
        tables = {"original": self.table, "imputed": self.table.with_cells(cells)}
        return {name: neighbours_accuracy(table, trial.seed) for name, table in tables.items()}


def _inputs(table: Table) -> Table:
    varying = np.nanmax(table.cells, axis=0) > np.nanmin(table.cells, axis=0)
    kept = [column for column in np.flatnonzero(varying).tolist() if column != table.class_index]
    return table.select(kept)

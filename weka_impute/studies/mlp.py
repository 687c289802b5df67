"""The study of Silva-Ramírez et al. (2011). A task's split and gaps never depend on its method."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar, Literal

import numpy as np

from weka_impute.algorithms.criteria import evaluate_fills
from weka_impute.evaluation.folds import stratified_folds
from weka_impute.imputers.svm import SVMImputer
from weka_impute.neural.perturbation import perturb
from weka_impute.neural.rules import RuleName
from weka_impute.neural.selection import Grid, select
from weka_impute.neural.training import Exercise, train
from weka_impute.options import option
from weka_impute.studies import published
from weka_impute.studies.base import Outputs, Study, make_imputer
from weka_impute.studies.tasks import StudyLog, Task, seed_of
from weka_impute.table import Floats, Ints, Mask, Table

Protocol = Literal["non-monotone", "monotone"]

_TRAINING_SHARE = 0.7
_RATE = 0.05
_BLOCK_SHARE = 0.3
_CANDIDATES = (1, 3, 5, 7, 9, 15, 25)
_TIE = 1e-9
Part = Literal["non-monotone", "monotone", "knn", "svm"]

_SETS = (
    *("cleveland", "heart-statlog", "zoo", "buhl1", "glass", "ionosphere", "iris", "pima", "sonar"),
    *("waveform21", "wine", "hayes-roth", "led7", "solar", "soybean-small"),
)
_METHODS = ("mean-mode", "regression", "hot-deck", "mlp")
_REPEATS = {"non-monotone": 15, "monotone": 50, "knn": 15, "svm": 15}
_PART_SETS = {"knn": tuple(published.NEIGHBOURS), "svm": tuple(published.SVM)}


@dataclass(frozen=True, eq=False)
class Split:
    """A table without its class and constant columns, the same with gaps, and the rows to train on."""

    true: Table
    holed: Table
    training: Mask
    block: Mask | None  # the columns that the test rows lack, in the monotone protocol
    seed: int

    @classmethod
    def of(cls, table: Table, protocol: Protocol, seed: int) -> "Split":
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
        split = Split.of(self.table, self.protocol, seed_of(self.seed, self.repeat))
        fills, chosen = split.fill(self.method, self.grid)
        tested = ~split.training[:, None] & ~split.true.gaps
        # Not the paper's definition, but a clue to its figures.
        with_observed = evaluate_fills(split.true, tested, fills).r_squared
        criteria = evaluate_fills(split.true, tested & split.holed.gaps, fills).totals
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
        split = Split.of(self.table, "non-monotone", seed_of(self.seed, self.repeat))
        cells = self.table.cells.copy()
        inputs = [self.table.names.index(name) for name in split.true.names]
        cells[:, inputs] = split.fill(self.method, self.grid)[0]
        tables = {"original": self.table, "imputed": self.table.with_cells(cells)}
        return {name: neighbours_accuracy(table, split.seed) for name, table in tables.items()}


def _inputs(table: Table) -> Table:
    varying = np.nanmax(table.cells, axis=0) > np.nanmin(table.cells, axis=0)
    kept = [column for column in np.flatnonzero(varying).tolist() if column != table.class_index]
    return table.select(kept)


def neighbours_accuracy(table: Table, seed: int) -> float:
    """The percentage that k-NN gets right in ten folds of a complete table whose class is last.

    The distance is Gower's. All rows as near as the k-th vote, since labels make many ties. Each fold takes
    the k that does best on its training rows, leaving out one at a time.
    """
    distances, classes = _distances(table), table.cells[:, -1].astype(np.intp)
    np.fill_diagonal(distances, np.inf)

    def count_right(rows: Ints, voters: Ints) -> Ints:
        between = distances[np.ix_(rows, voters)]
        reach = np.sort(between, axis=1)[:, [k - 1 for k in _CANDIDATES if k < len(voters)]]
        votes = (between <= reach.T[:, :, None] + _TIE) @ np.eye(table.label_counts[-1])[classes[voters]]
        return (votes.argmax(axis=2) == classes[rows]).sum(axis=1)

    folds = stratified_folds(table, 10, seed)
    right = sum(count_right(test, train)[count_right(train, train).argmax()] for train, test in folds)
    return float(100 * right / len(table))


def _distances(table: Table) -> Floats:
    total = np.zeros((len(table), len(table)))
    for attribute, cells in zip(table.attributes[:-1], table.cells.T, strict=False):
        apart = np.abs(cells[:, None] - cells)
        total += apart > 0 if attribute.is_nominal else apart / (np.ptp(cells) or 1)
    return total


class MLPStudy(Study):
    """The MLP paper: a selected perceptron against three classic methods, k-NN on its fills, and SVMs."""

    name = "mlp"
    all_sets = (*_SETS, "monk1")
    quick_settings: ClassVar[dict[str, Any]] = {
        "sets": ("iris", "hayes-roth"),
        "repeats": 2,
        "grid_hidden": (5,),
        "grid_epochs": (10, 50),
        "grid_folds": 3,
        "starts": 1,
    }

    parts: Sequence[Part] = option(default=tuple(_REPEATS), help="The experiments to run.")
    repeats: int | None = option(
        default=None, minimum=1, help="Random splits of each data set; by default 15, or 50 if monotone."
    )
    grid_rules: Sequence[RuleName] = option(default=Grid.rules, help="The training rules to select among.")
    grid_hidden: Sequence[int] = option(default=Grid.sizes, minimum=1, help="The hidden sizes.")
    grid_epochs: Sequence[int] = option(default=Grid.epochs, minimum=1, help="The numbers of epochs.")
    grid_folds: int = option(default=Grid.folds, minimum=2, help="Number of folds of each selection.")
    starts: int = option(default=Grid.starts, minimum=1, help="Keep the best of this many random starts.")

    def tasks(self) -> list[Task]:
        names = {part: self._chosen(_PART_SETS.get(part, _SETS)) for part in self.parts}
        tables = self._load([name for part in self.parts for name in names[part]])
        repeats = {part: self.repeats or _REPEATS[part] for part in self.parts}
        return [
            task
            for repeat, part in product(range(max(repeats.values(), default=0)), self.parts)
            if repeat < repeats[part]
            for name in names[part]
            if name in tables
            for task in self._part_tasks(part, name, tables[name], repeat)
        ]

    def outputs(self, log: StudyLog) -> Outputs:
        from weka_impute.studies.mlp_tables import criteria_outputs, neighbours_sheet

        return criteria_outputs(log.of(CriteriaTask)) | {"knn.csv": neighbours_sheet(log.of(NeighboursTask))}

    def _part_tasks(self, part: Part, name: str, table: Table, repeat: int) -> list[Task]:
        seed = self.random_state
        if part == "knn":
            chosen = self.methods or ("mean-mode", "mlp")
            return [NeighboursTask(name, table, repeat, m, self._grid(m), seed) for m in chosen]
        protocol: Protocol = "non-monotone" if part == "svm" else part
        chosen = ("svm",) if part == "svm" else self.methods or _METHODS
        return [CriteriaTask(name, table, protocol, repeat, m, self._grid(m), seed) for m in chosen]

    def _grid(self, method: str) -> Grid | None:
        """Only as much of the grid as the method uses, so that its records serve other grids too."""
        axes: list[Any] = [self.grid_rules, self.grid_hidden, self.grid_epochs]
        rules, sizes, epochs = (tuple(dict.fromkeys(axis)) for axis in axes)
        whole = Grid(rules, sizes, epochs, self.grid_folds, self.starts)
        return {"mlp": whole, "svm": Grid(folds=self.grid_folds)}.get(method)

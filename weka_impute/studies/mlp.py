"""The study of Silva-Ramírez et al. (2011)."""

from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar, Literal

from weka_impute.neural.rules import RuleName
from weka_impute.neural.selection import Grid
from weka_impute.options import option
from weka_impute.studies import published
from weka_impute.studies.base import Outputs, Study
from weka_impute.studies.mlp_tasks import CriteriaTask, NeighboursTask, Protocol
from weka_impute.studies.tasks import Outcome, Task
from weka_impute.table import Table

Part = Literal["non-monotone", "monotone", "knn", "svm"]

_SETS = (
    *("cleveland", "heart-statlog", "zoo", "buhl1", "glass", "ionosphere", "iris", "pima", "sonar"),
    *("waveform21", "wine", "hayes-roth", "led7", "solar", "soybean-small"),
)
_METHODS = ("mean-mode", "regression", "hot-deck", "mlp")
_REPEATS = {"non-monotone": 15, "monotone": 50, "knn": 15, "svm": 15}
_PART_SETS = {"knn": tuple(published.NEIGHBOURS), "svm": tuple(published.SVM)}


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
            for task in self._trial(part, name, tables[name], repeat)
        ]

    def outputs(self, outcome: Outcome) -> Outputs:
        from weka_impute.studies.mlp_tables import criteria_outputs, neighbours_sheet

        return criteria_outputs(outcome.of(CriteriaTask)) | {
            "knn.csv": neighbours_sheet(outcome.of(NeighboursTask))
        }

    def _trial(self, part: Part, name: str, table: Table, repeat: int) -> list[Task]:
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

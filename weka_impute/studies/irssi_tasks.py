"""The measurements of the IRSSI paper. A task's gaps depend on its seed and never on its method."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from weka_impute.bridge.classification import accuracy
from weka_impute.evaluation.folds import stratified_folds
from weka_impute.evaluation.measures import mean_rmse, relative_error
from weka_impute.injectors.mcar import MCARInjector
from weka_impute.studies import synthetic
from weka_impute.studies.clusters import cluster_indices
from weka_impute.studies.tasks import Task, seed_of
from weka_impute.studies.variants import make_imputer
from weka_impute.table import Table

FOLDS = 10


@dataclass(frozen=True, eq=False)
class AccuracyTask(Task):
    """Make gaps in nine folds, fill them, train each classifier on that, and test on the untouched fold."""

    name: str
    table: Table
    percent: int
    fold: int
    method: str
    classifiers: tuple[str, ...]
    seed: int

    def run(self) -> dict[str, Any]:
        train, test = map(self.table.take, stratified_folds(self.table, FOLDS, self.seed)[self.fold])
        holed = _holed(train, self.percent, self.seed, self.fold)
        filled = make_imputer(self.method, self.seed).fit_transform(holed)
        accuracies = {name: 100 * accuracy(name, filled, test) for name in self.classifiers}
        return {"accuracy": accuracies, "relative_error": relative_error(train, holed, filled)}


@dataclass(frozen=True, eq=False)
class ArtificialTask(Task):
    """Equation 3 on one artificial set. Fills are compared with the values that the outliers replaced."""

    data_seed: int
    percent: int
    outliers: int  # in percent
    method: str
    seed: int

    def run(self) -> dict[str, Any]:
        clean = synthetic.artificial(self.data_seed)
        dirty = synthetic.with_outliers(clean, self.outliers / 100, seed_of(self.seed, self.data_seed))
        holed = _holed(dirty, self.percent, self.seed, self.data_seed)
        filled = make_imputer(self.method, self.seed).fit_transform(holed)
        repaired = clean.with_cells(np.where(holed.gaps, filled.cells, clean.cells))
        return {"mean_rmse": mean_rmse(clean, repaired)}


@dataclass(frozen=True, eq=False)
class ClusterTask(Task):
    """How well the three classes stay apart once half of the cells are fills."""

    data_seed: int
    method: str | None  # None for the complete data
    seed: int

    def run(self) -> dict[str, Any]:
        table = synthetic.three_clusters(self.data_seed)
        if self.method:
            holed = _holed(table, 50, self.seed, self.data_seed)
            table = make_imputer(self.method, self.seed).fit_transform(holed)
        picture = {"points": table.cells[:, :2].tolist(), "classes": table.cells[:, -1].tolist()}
        return cluster_indices(table) | picture


def _holed(table: Table, percent: int, *seeds: int) -> Table:
    return MCARInjector(ratio=percent / 100, random_state=seed_of(*seeds, percent)).fit_transform(table)

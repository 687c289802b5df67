"""The study of Fazakis et al. (2020). A task's gaps depend on its seed and never on its method."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, ClassVar, Literal

import numpy as np

from weka_impute.bridge.classification import accuracy, check_classifier
from weka_impute.evaluation.folds import stratified_folds
from weka_impute.evaluation.measures import mean_rmse, relative_error
from weka_impute.injectors.mcar import MCARInjector
from weka_impute.options import option
from weka_impute.studies import synthetic
from weka_impute.studies.base import Outputs, Study, make_imputer
from weka_impute.studies.datasets import SAME_AS
from weka_impute.studies.tasks import StudyLog, Task, seed_of
from weka_impute.table import Floats, Table

_METHODS = ("mean-mode", "fuzzy-kmeans", "lls", "svd", "irmi", "irssi", "auto")
_ARTIFICIAL_METHODS = ("mean-mode", "lls", "irmi", "irssi", "auto")
_ARTIFICIAL_SEEDS = range(15, 20)
_CLUSTER_SEEDS = range(20, 40)  # the paper has one set, which cannot tell a difference from chance
_CURVE_PERCENTS = (20, 30, 40, 50, 60)
_OUTLIER_PERCENTS = (2, 4, 6, 8, 10)
FOLDS = 10


class IRSSIStudy(Study):
    """The IRSSI paper: classifiers trained on filled data, errors on artificial data, and clusters."""

    name = "irssi"
    all_sets = (
        *("anneal", "audiology", "breast-cancer", "chess", "cmc", "credit-rating", "haberman", "horse-colic"),
        *("housevotes", "iris", "kr-vs-kp", "solar-flare", "soybean", "tae", "vote"),
    )
    quick_settings: ClassVar[dict[str, Any]] = {
        "sets": ("haberman", "iris", "tae"),
        "percents": (30,),
        "folds": 2,
        "repeats": 1,
    }

    parts: Sequence[Literal["accuracy", "artificial", "clusters"]] = option(
        default=("accuracy", "artificial", "clusters"), help="The experiments to run."
    )
    percents: Sequence[int] = option(
        default=(30, 40, 60), minimum=0, maximum=99, help="The percentages of cells to hide."
    )
    folds: int = option(default=FOLDS, minimum=1, maximum=FOLDS, help="Run only this many of the ten folds.")
    repeats: int | None = option(
        default=None, minimum=1, help="Only this many of the 5 artificial sets and the 20 of clusters."
    )
    classifiers: Sequence[str] = option(
        default=("RotationForest", "JRip"),
        role="learner",
        cli="--classifier",
        help="A WEKA classifier, with its options. Give it once for each.",
    )

    def tasks(self) -> list[Task]:
        plans = {"accuracy": self._accuracy, "artificial": self._artificial, "clusters": self._clusters}
        return [task for part in self.parts for task in plans[part]()]

    def outputs(self, log: StudyLog) -> Outputs:
        from weka_impute.studies.irssi_tables import accuracy_outputs, artificial_outputs, cluster_outputs

        return (
            accuracy_outputs(log.of(AccuracyTask), self._chosen(self.all_sets))
            | artificial_outputs(log.of(ArtificialTask))
            | cluster_outputs(log.of(ClusterTask))
        )

    def _accuracy(self) -> list[Task]:
        for classifier in self.classifiers:
            check_classifier(classifier)
        tables = self._load([SAME_AS.get(name, name) for name in self._chosen(self.all_sets)])
        grid = product(range(self.folds), self.percents, tables, self.methods or _METHODS)
        return [
            AccuracyTask(
                name, tables[name], percent, fold, method, tuple(self.classifiers), self.random_state
            )
            for fold, percent, name, method in grid
        ]

    def _artificial(self) -> list[Task]:
        cases = [*product(_CURVE_PERCENTS, [0]), *product(self.percents, (0, *_OUTLIER_PERCENTS))]
        grid = product(_ARTIFICIAL_SEEDS[: self.repeats], cases, self.methods or _ARTIFICIAL_METHODS)
        return [ArtificialTask(seed, *case, method, self.random_state) for seed, case, method in grid]

    def _clusters(self) -> list[Task]:
        grid = product(_CLUSTER_SEEDS[: self.repeats], (None, *(self.methods or ("irmi", "irssi"))))
        return [ClusterTask(seed, method, self.random_state) for seed, method in grid]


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


def cluster_indices(table: Table) -> dict[str, float]:
    """Dunn's index (higher is better) and Davies and Bouldin's (lower is better), with the class last.

    Labels are 0/1 columns. Both take the distance of two classes between their centroids: between their
    nearest rows it would be 0, as rows that lost all their cells get the same fills. The size of a class is
    its diameter for Dunn, and its mean distance from the centroid for Davies and Bouldin.
    """
    from scipy.spatial.distance import pdist
    from sklearn.metrics import davies_bouldin_score

    points, classes = one_hot(table), table.cells[:, -1]
    groups = [points[classes == label] for label in np.unique(classes)]
    nearest = pdist([group.mean(axis=0) for group in groups]).min()
    widest = max(pdist(group).max() for group in groups)
    return {"dunn": float(nearest / widest), "davies_bouldin": float(davies_bouldin_score(points, classes))}


def one_hot(table: Table) -> Floats:
    """All columns but the last, with a 0/1 column for each label."""
    columns = zip(table.cells.T[:-1], table.label_counts, strict=False)
    return np.column_stack(
        [cells[:, None] == range(count) if count else cells for cells, count in columns]
    ).astype(float)

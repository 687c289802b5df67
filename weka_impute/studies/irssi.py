"""The study of Fazakis et al. (2020)."""

from collections.abc import Sequence
from itertools import product
from typing import Any, ClassVar, Literal

from weka_impute.bridge.classification import check_classifier
from weka_impute.options import option
from weka_impute.studies.base import Outputs, Study
from weka_impute.studies.datasets import SAME_AS
from weka_impute.studies.irssi_tasks import FOLDS, AccuracyTask, ArtificialTask, ClusterTask
from weka_impute.studies.tasks import Outcome, Task

_METHODS = ("mean-mode", "fuzzy-kmeans", "lls", "svd", "irmi", "irssi", "auto")
_ARTIFICIAL_METHODS = ("mean-mode", "lls", "irmi", "irssi", "auto")
_ARTIFICIAL_SEEDS = range(15, 20)
_CLUSTER_SEEDS = range(20, 40)  # the paper has one set, which cannot tell a difference from chance
_CURVE_PERCENTS = (20, 30, 40, 50, 60)
_OUTLIER_PERCENTS = (2, 4, 6, 8, 10)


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

    def outputs(self, outcome: Outcome) -> Outputs:
        from weka_impute.studies.irssi_artificial import artificial_outputs, cluster_outputs
        from weka_impute.studies.irssi_tables import accuracy_outputs

        return (
            accuracy_outputs(outcome.of(AccuracyTask), self._chosen(self.all_sets))
            | artificial_outputs(outcome.of(ArtificialTask))
            | cluster_outputs(outcome.of(ClusterTask))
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

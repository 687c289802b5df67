"""Options and parts that the methods built on column learners share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from weka_impute.bridge.learner import DEFAULT_LOGISTICS, FOREST, WekaLearner
from weka_impute.bridge.option_strings import split_options
from weka_impute.bridge.spec import WekaSpec
from weka_impute.common.parallel import thread_map
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Imputer, Model
from weka_impute.learners.committee import ColumnModel, Committee
from weka_impute.learners.interface import Learner
from weka_impute.learners.linear import LinearLearner, LogisticLearner
from weka_impute.learners.voting import ForestLearner
from weka_impute.options import option
from weka_impute.table import Table

LINEAR = "weka.classifiers.functions.LinearRegression"
PLAIN_LINEAR = f"{LINEAR} -S 1 -C"  # no selection of attributes
MODEL_TREE = "weka.classifiers.trees.M5P"


class LearnerImputer(Imputer):
    """Base of the methods that fill a column from a learner's predictions."""

    engine: Literal["weka", "native"] = option(
        default="weka",
        help="Whose learners to use: WEKA's own, or much faster native counterparts that need no JVM.",
    )

    def _committee(self, nominal: str, numeric: Sequence[str], as_original: bool = False) -> Committee:
        if not numeric:
            raise ImputeError("the list of regressors is empty: name at least one")
        return Committee(
            self._learner(nominal, True, as_original),
            tuple(self._learner(text, False, as_original) for text in numeric),
            bounded=not as_original,
        )

    def _learner(self, text: str, nominal: bool, as_original: bool) -> Learner:
        if self.engine == "native":
            return _native_learner(text, nominal, self._seed)
        learner = WekaLearner(WekaSpec(text), self._seed, as_original)
        if text not in (FOREST, LINEAR, PLAIN_LINEAR, MODEL_TREE, *DEFAULT_LOGISTICS):
            learner.check()  # now, rather than minutes later or on some later batch
        return learner


def _native_learner(text: str, nominal: bool, seed: int) -> Learner:
    """The native counterpart of a WEKA learner."""
    name, *options = split_options(text) or [""]
    match name.rpartition(".")[2], options, nominal:
        case "RandomForest", [], _:
            return ForestLearner(seed=seed)
        case "RandomForest", ["-I", trees], _ if trees.isdecimal() and int(trees):
            return ForestLearner(int(trees), seed)
        case "LinearRegression", [] | ["-S", "1", "-C"], False:
            return LinearLearner()
        case "M5P", [], False:
            return LinearLearner(depth=4)
        case "Logistic", [], True:
            return LogisticLearner()
    choices = "Logistic" if nominal else "LinearRegression, M5P"
    raise ImputeError(
        f"the native engine has no {text!r} for {'nominal' if nominal else 'numeric'} columns: "
        f"use {choices} or RandomForest (with -I for its trees), or the weka engine"
    )


@dataclass(frozen=True, eq=False)
class ColumnModels(Model):
    """A model for each column, trained from stored rows when it is first needed."""

    committee: Committee
    table: Table
    trained: dict[str, ColumnModel] = field(default_factory=dict, kw_only=True)  # by column name; saved

    def training_rows(self, column: int) -> Table:
        raise NotImplementedError

    def models(self, columns: Sequence[int], jobs: int) -> dict[int, ColumnModel]:
        def train(column: int) -> ColumnModel:
            return self.committee.train(self.training_rows(column), column, max(1, jobs // len(untrained)))

        untrained = [column for column in columns if column not in self._models]
        self._models.update(zip(untrained, thread_map(train, untrained, jobs, "final models"), strict=True))
        return {column: self._models[column] for column in columns}

    def keep_models(self, columns: Sequence[int], jobs: int) -> None:
        """Train these columns' models as part of the fit, if they are of a kind that can be saved."""
        if self.committee.native:
            self.trained.update(
                {self.table.names[c]: model for c, model in self.models(columns, jobs).items()}
            )

    @cached_property
    def _models(self) -> dict[int, ColumnModel]:
        return {self.table.names.index(name): model for name, model in self.trained.items()}

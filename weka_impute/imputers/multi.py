"""Several methods, one after another."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from weka_impute import imputers
from weka_impute.core.alignment import Alignment
from weka_impute.core.filling import fill_gaps
from weka_impute.core.schemes import check_nesting, parse_stages, stages_option
from weka_impute.core.summary import Training
from weka_impute.core.view import Scope, View
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Fitted, Imputer, Model
from weka_impute.table import Floats, Table


@dataclass(frozen=True, eq=False)
class Stages(Model):
    stages: tuple[Fitted, ...]

    @property
    def reads_batch(self) -> bool:
        return any(stage.model.reads_batch for stage in self.stages)

    def predict(self, table: Table, jobs: int) -> Floats:
        for stage in self.stages:
            aligned = Alignment(table, stage.view, by_name=True)
            fill_gaps(aligned, stage, jobs)
            table = _same_labels(table, aligned.result())
        return table.cells


class MultiImputer(Imputer):
    """Runs methods in turn, each on the gaps that those before it have left.

    Give the earlier stages `columns`, or they leave nothing. Each stage learns from the table as the
    stages before it filled it; in the original WEKA package only the first stage sees any rows. This is not
    multiple imputation, for which see `AutoImputer.draw`.

    >>> nan = float("nan")
    >>> stages = ["constant -R 1 -numeric 7", "mean-mode"]
    >>> MultiImputer(stages=stages).fit_transform([[1, 2], [3, 4], [nan, nan]])[-1]
    array([7., 3.])
    """

    name = "multi"
    weka_scheme = "MultiImputation"

    stages: Sequence[str | Imputer] = stages_option("A method", "constant -R 2 -numeric 70")

    def check_options(self) -> None:
        check_nesting(self)
        super().check_options()

    def _scope(self) -> Scope:
        return Scope.RAW

    def _learn(self, table: Table) -> Model:
        fitted = []
        for stage in self._fresh_stages():
            table = _same_labels(table, stage.fit_transform(table))
            fitted.append(stage.fitted_)
        return Stages(tuple(fitted), training=Training(rounds=len(fitted)))

    def _fresh_stages(self) -> list[Imputer]:
        given = parse_stages(self.stages, imputers.methods(), Imputer)
        if any(stage.add_indicator for stage in given):
            raise ImputeError("a stage cannot add indicators: set add_indicator on the whole")
        inherited: dict[str, Any] = {
            "n_jobs": self.n_jobs,
            "random_state": self.random_state,
            "ignore": self.ignore,
            "trust": self.trust,
        }
        return [type(stage)(**inherited | stage.changed_options()) for stage in given]

    def _unfilled(self, view: View, model: Model) -> dict[int, str]:
        assert isinstance(model, Stages)
        unusable = super()._unfilled(view, model)
        return {
            index: unusable.get(index, "no stage fills it")
            for index, column in enumerate(view.columns)
            if column.attribute.is_text
            or all(column.attribute.name in s.summary.skipped for s in model.stages)
        }


def _same_labels(before: Table, after: Table) -> Table:
    if before.label_counts.tolist() != after.label_counts.tolist():
        raise ImputeError("a stage cannot add a new label: declare the label in the table")
    return replace(before, cells=after.cells)

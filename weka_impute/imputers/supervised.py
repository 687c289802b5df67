"""One supervised model for each column."""

from dataclasses import dataclass

import numpy as np

from weka_impute.common.columns import Columns
from weka_impute.core.cost import Cost
from weka_impute.imputers.base import Model
from weka_impute.imputers.base.engines import FOREST, PLAIN_LINEAR, ColumnModels, LearnerImputer
from weka_impute.imputers.base.learner_costs import committee_cost
from weka_impute.options import option
from weka_impute.table import Floats, Table


@dataclass(frozen=True, eq=False)
class SupervisedModel(ColumnModels):
    def predict(self, table: Table, jobs: int) -> Floats:
        gaps, cells = table.gaps, table.cells.copy()
        for column, model in self.models(np.flatnonzero(gaps.any(axis=0)).tolist(), jobs).items():
            cells[gaps[:, column], column] = model.predict(table.cells[gaps[:, column]], column)
        return cells

    def training_rows(self, column: int) -> Table:
        return self.table.take(~np.isnan(self.table.cells[:, column]))


class SupervisedImputer(LearnerImputer):
    """Predicts each column from the others in one pass, leaving their gaps to the learner.

    This is SupervisedPrediction of the original WEKA package, except that it never overwrites an observed
    cell and that complete columns predict too. A learner keeps its own seed: the original derives one from
    a row's text, class included. Linear regression takes a gap for the mean, so it is weak when rows have
    many gaps.

    >>> nan = float("nan")
    >>> round(SupervisedImputer().fit_transform([[1, 2], [2, 4], [4, 8], [3, nan]])[-1][1])
    6
    """

    name = "supervised"
    weka_scheme = "SupervisedPrediction"

    columns: Columns | None = option(
        default=None,
        role="columns",
        weka="-att-range",
        help="Fill only these columns; the others still predict.",
    )
    numeric_classifier: str = option(
        default=PLAIN_LINEAR,
        role="learner",
        weka="-regression",
        help="The WEKA learner for numeric columns, with its options.",
    )
    nominal_classifier: str = option(
        default=FOREST,
        role="learner",
        weka="-classification",
        help="The WEKA learner for nominal columns, with its options.",
    )

    def _cost(self, table: Table) -> Cost:
        return committee_cost(self._committee(self.nominal_classifier, [self.numeric_classifier]), table, 1)

    def _learn(self, table: Table) -> Model:
        committee = self._committee(self.nominal_classifier, [self.numeric_classifier])
        model = SupervisedModel(committee.prepared(table), table)
        model.keep_models(np.flatnonzero(table.gaps.any(axis=0)).tolist(), self._jobs)
        return model

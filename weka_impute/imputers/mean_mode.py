"""Mean, median and mode, over the whole column or within each class."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from weka_impute.core.view import Scope
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Imputer, Model
from weka_impute.learners.centres import centres, mean, median
from weka_impute.options import option
from weka_impute.table import Floats, Table


@dataclass(frozen=True, eq=False)
class CentresModel(Model):
    centres: Floats  # a row for each class, then one for rows of no known class

    @property
    def constants(self) -> Floats | None:
        return self.centres[0] if len(self.centres) == 1 else None

    def predict(self, table: Table, jobs: int) -> Floats:
        return self.centres[np.nan_to_num(table.cells[:, table.class_index], nan=-1).astype(np.intp)]


class MeanModeImputer(Imputer):
    """Fills a numeric gap with its column's mean or median, and a nominal gap with the most frequent label.

    Row weights count, and a tie goes to the label declared first, as in WEKA. With `per_class` the figures
    come from the rows of the same class (Fazakis et al. 2020); a row with no class, or whose class has no
    value in that column, gets the overall figure. Such fills carry the class, so a classifier tested on
    them looks better than it is. The method ignores the other columns and shrinks the variance.

    >>> MeanModeImputer().fit_transform(np.array([[1.0], [2.0], [6.0], [np.nan]])).ravel()
    array([1., 2., 6., 3.])
    """

    name = "mean-mode"
    weka_scheme = "MeansAndModes"
    min_columns = 1

    statistic: Literal["mean", "median"] = option(default="mean", help="What fills numeric and date columns.")
    per_class: bool = option(
        default=False, help="Use the rows of the same class only. The fills then give the class away."
    )

    def _scope(self) -> Scope:
        return Scope.WITH_CLASS if self.per_class else Scope.COMPACT

    def _needs_model(self) -> bool:
        return self.statistic != "mean" or self.per_class

    def _learn(self, table: Table) -> Model:
        statistic = median if self.statistic == "median" else mean
        groups = [*(_classes(table) if self.per_class else []), table]
        found = np.array([centres(rows, statistic) for rows in groups])
        return CentresModel(np.where(np.isnan(found), found[-1], found))


def _classes(table: Table) -> list[Table]:
    if table.class_index is None or not table.attributes[table.class_index].is_nominal:
        raise ImputeError("per_class needs a nominal class with two or more labels: name one with --class")
    classes = table.cells[:, table.class_index]
    return [table.take(classes == label) for label in range(table.label_counts[table.class_index])]

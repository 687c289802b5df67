"""The method that fills nothing."""

from weka_impute.core.view import View
from weka_impute.imputers.base import Imputer, Model
from weka_impute.table import Table


class NullImputer(Imputer):
    """Leaves every gap: a baseline for experiments, and a way to convert a file unchanged.

    >>> NullImputer().fit([[1.0], [float("nan")]]).summary_.left
    {'x0': 1}
    """

    name = "null"
    weka_scheme = "NullImputation"

    def _learn(self, table: Table) -> Model:
        return Model()

    def _unfilled(self, view: View, model: Model) -> dict[int, str]:
        return dict.fromkeys(range(len(view.columns)), "this method fills nothing")

"""The default method: a blend, chosen for each column, of mixture models and forests."""

from dataclasses import dataclass
from typing import Literal

from weka_impute.blend.ensemble import Ensemble
from weka_impute.imputers.base import Imputer, Model
from weka_impute.imputers.summary import Training
from weka_impute.options import option
from weka_impute.table import Floats, Table


@dataclass(frozen=True, eq=False)
class AutoModel(Model):
    ensemble: Ensemble

    def predict(self, table: Table, jobs: int) -> Floats:
        return self.ensemble.fill(table.cells, jobs)


class AutoImputer(Imputer):
    """Blends mixture models and forests for each column, by their errors on cells that they did not see."""

    name = "auto"

    effort: Literal["normal", "high"] = option(
        default="normal",
        help="With high, more models are blended: slightly better fills in several times as long.",
    )

    def _learn(self, table: Table) -> Model:
        ensemble = Ensemble.fit(table, self.effort == "high", self._seed, self._jobs)
        return AutoModel(ensemble, training=Training(errors=ensemble.errors(table)))

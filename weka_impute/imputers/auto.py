"""The default method: a blend, chosen for each column, of mixture models and forests."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import Any, Literal

import numpy as np

from weka_impute.algorithms.stacking.axes import axis_counts
from weka_impute.algorithms.stacking.ensemble import Ensemble
from weka_impute.algorithms.stacking.plan import sample_size
from weka_impute.core.alignment import Alignment
from weka_impute.core.cost import Cost
from weka_impute.core.damage import blaming_the_file
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Model
from weka_impute.imputers.base.drawing import Drawing
from weka_impute.io import containers
from weka_impute.learners.sampling import sample_rows
from weka_impute.options import option
from weka_impute.table import Attribute, Floats, Table

RECIPE = 2  # raise it with any change that moves the fills of a saved model


@dataclass(frozen=True, eq=False)
class AutoModel(Model):
    """Only rows and options are kept. What is learnt is many times larger, and quick to learn again."""

    rows: Table
    columns: tuple[str, ...]  # those to fill
    effort: str = "normal"
    seed: int = 0
    recipe: int = RECIPE

    def ensemble(self, jobs: int) -> Ensemble:
        if "_ensemble" not in vars(self):
            wanted = np.isin(self.rows.names, self.columns)
            vars(self)["_ensemble"] = Ensemble.fit(self.rows, wanted, self.effort == "high", self.seed, jobs)
        ensemble: Ensemble = vars(self)["_ensemble"]
        return ensemble

    def predict(self, table: Table, jobs: int) -> Floats:
        return self.ensemble(jobs).fill(table.cells, jobs)


class AutoImputer(Drawing):
    """Blends mixture models and forests for each column, by their errors on cells that they did not see.

    1. Coarse and fine mixtures of multivariate t distributions are fitted to the rows with their gaps, by a
       fixed number of EM rounds. Each mixture leaves out some of the rows.
    2. For each column, the mixtures that did not see a row complete it with that column hidden.
    3. Extremely randomised trees learn the column from these completions.
    4. The mixtures, the forests and the mean get the weights with the least squared error on rows that they
       did not see (stacking). That error is reported in `summary_.training.errors`.

    There is no loop over columns, as there is in missForest, so no model learns from fills that came from its
    own target. A long table is sampled, and a wide one is split into groups of related columns.

    A fill is a best guess, so filled columns vary less than true ones. The order of rows is not used, and
    gaps that depend on their own hidden value bias both the fills and the estimated errors. The model holds
    training rows.

    >>> rows = [[x, 2.0 * x] for x in range(50)] + [[20.5, None]]
    >>> round(AutoImputer().fit_transform(rows)[-1][1])
    41
    """

    name = "auto"

    effort: Literal["normal", "high"] = option(
        default="normal",
        help="With high, more models are blended: slightly better fills, several times slower.",
    )

    def confidence(self, X: Any, tolerance: float = 0.25) -> Any:
        """For each gap of `X`, the estimated probability that `transform` fills it rightly.

        A label is right if it is the true one, and a number or date if it is within `tolerance` standard
        deviations of the truth. The result has the rows and columns of `X`: a frame for a frame, an array for
        an array or a list, and else a Table. It is NaN at observed cells, at gaps that stay, and where there
        is no model to judge: in a constant column, or in the only column that varies.
        """
        if not isinstance(tolerance, Real) or not 0 < float(tolerance) < math.inf:
            raise ImputeError(
                f"tolerance must be a positive number of standard deviations, not {tolerance!r}"
            )
        table = containers.to_table(X)
        with blaming_the_file(self._fitted):
            chances = self._confidence(X, table, tolerance)
        if containers.is_frame(X):
            import pandas as pd

            return pd.DataFrame(chances, index=X.index, columns=X.columns)
        if containers.has_names(X):
            return Table(chances, tuple(map(Attribute, table.names)), relation=table.relation)
        return chances

    def _confidence(self, X: Any, table: Table, tolerance: float) -> Floats:
        model, view = self._fitted.model, self._fitted.view
        aligned = Alignment(table, view, self._matches_by_name(X, table))
        aligned.conform(view.positions)
        columns = aligned.with_gaps(index for index in self._fitted.targets if index in view.positions)
        chances = np.full(table.cells.shape, np.nan)
        if columns and isinstance(model, AutoModel):
            rows = aligned.rows_with_gaps(columns)
            cells = aligned.view_of(rows).cells
            found = model.ensemble(self._jobs).confidence(cells, tolerance, self._jobs)
            for index in columns:
                chances[rows, aligned.positions[index]] = found[:, view.positions[index]]
        # An infinity or an unknown label is a gap to the model, but is not filled.
        return np.where(aligned.gaps, chances, np.nan)

    def _cost(self, table: Table) -> Cost:
        width = float(axis_counts(table.label_counts).sum())  # grouping correlates every pair of coordinates
        return Cost(
            memory=16 * width**2, faster="leave columns out with --ignore, or choose mean-mode", or_auto=False
        )

    def _learn(self, table: Table) -> Model:
        chosen = set(table.names if self.columns is None else self._named(self.columns))
        rows = table.take(
            sample_rows(table, sample_size(len(table.names), self.effort == "high"), self._seed)
        )
        model = AutoModel(rows, tuple(n for n in table.names if n in chosen), self.effort, self._seed)
        model.training.errors.update(model.ensemble(self._jobs).errors(table))
        return model

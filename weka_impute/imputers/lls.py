"""Local least squares: a row as a combination of its nearest rows."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weka_impute.core.cost import Cost, covariance_cost, search_cost
from weka_impute.core.summary import Training
from weka_impute.imputers.base import Imputer, Model
from weka_impute.imputers.base.options import max_donors_option
from weka_impute.learners.gaussian import Gaussian, fit_gaussian
from weka_impute.learners.linear_models import block_size, combine
from weka_impute.learners.neighbours import Donors
from weka_impute.learners.rowwise import map_rows
from weka_impute.options import option
from weka_impute.table import Floats, Table

_NEIGHBOURS = (40, 100)  # the bounds of the default number


@dataclass(frozen=True, eq=False)
class LLSModel(Model):
    donors: Donors
    gaussian: Gaussian  # completes the donors
    n_neighbors: int
    ridge: float

    def predict(self, table: Table, jobs: int) -> Floats:
        completed = self._completed  # built before the threads start
        return map_rows(lambda rows: self._fill(table.cells[rows], completed), len(table), jobs)

    @cached_property
    def _completed(self) -> Floats:
        cells = self.donors.cells
        return map_rows(lambda rows: self.gaussian.complete(cells[rows]), len(cells), 1, stage=None)

    def _fill(self, cells: Floats, completed: Floats) -> Floats:
        encoding = self.gaussian.encoding
        nearest = self.donors.for_rows(cells, self.n_neighbors).donors
        rows, gaps = encoding.encode(cells), np.isnan(cells)

        def fit(part: slice) -> Floats:
            chosen = nearest[part]
            # A donor counts by how many of the row's gaps it has a real value for. The row itself has none.
            useful = (~np.isnan(self.donors.cells[chosen]) & gaps[part, None, :]).sum(axis=2)
            weights = self.donors.weights[chosen] * (useful + 1e-6)
            shares = weights / weights.sum(axis=1, keepdims=True)
            basis = completed[chosen]
            centre = shares[:, None, :] @ basis
            basis -= centre
            basis *= np.sqrt(shares)[:, :, None]
            spread = np.einsum("rkc,rkc->r", basis, basis)
            ridge = self.ridge * spread * (shares**2).sum(axis=1)
            return centre[:, 0] + combine(basis, rows[part] - centre[:, 0], ridge)

        return encoding.decode(
            map_rows(fit, len(rows), 1, block_size(nearest.shape[1], encoding.width), None)
        )


class LLSImputer(Imputer):
    """Local least squares: a regression among the nearest rows.

    1. Find the k rows nearest to the row, as `knn` does.
    2. Regress the row's observed cells on theirs, with an intercept and a ridge.
    3. Apply the coefficients to their values in the row's gaps.

    Numbers are standardised and labels become dummies. The paper fills the neighbours' own gaps with means;
    here they get the fills of `em`, and a neighbour counts by its row weight and by how many of the
    wanted values it really has. The model holds the training rows, and time grows with rows times donors.

    Kim, Golub and Park (2005). Missing value estimation for DNA microarray gene expression data: local
    least squares imputation. Bioinformatics 21.

    >>> x = np.arange(-20.0, 21)
    >>> rows = np.vstack([np.column_stack([x, abs(x)]), [-10.5, np.nan]])
    >>> LLSImputer(n_neighbors=8, ridge=0).fit_transform(rows)[-1].round(1)
    array([-10.5,  10.5])
    """

    name = "lls"

    n_neighbors: int | None = option(
        default=None,
        minimum=1,
        help="Number of neighbours; by default it grows with the table, from 40 to 100.",
    )
    ridge: float = option(
        default=1.0, minimum=0, help="Strength of the ridge, relative to the neighbours' spread."
    )
    max_donors: int | None = max_donors_option()

    def _cost(self, table: Table) -> Cost:
        costs = search_cost(table, self.max_donors), covariance_cost(table, 20, conditions=True)
        seconds = sum(cost.seconds for cost in costs) + 5e-5 * len(table)
        return replace(max(costs, key=lambda cost: cost.seconds), seconds=seconds, memory=costs[1].memory)

    def _learn(self, table: Table) -> Model:
        gaussian = fit_gaussian(table, seed=self._seed, jobs=self._jobs).gaussian
        count = int(self.n_neighbors or np.clip(1.5 * len(table) ** 0.5, *_NEIGHBOURS))
        donors = Donors.euclidean(table, self.max_donors, self._seed)
        return LLSModel(
            donors, gaussian, count, float(self.ridge), training=Training(chosen={"n_neighbors": count})
        )

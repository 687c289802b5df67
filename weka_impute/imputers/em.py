"""Conditional means of a multivariate normal that is fitted by expectation-maximisation."""

from dataclasses import dataclass

from weka_impute.core.cost import Cost, covariance_cost
from weka_impute.core.summary import Training
from weka_impute.imputers.base import Imputer, Model
from weka_impute.learners.gaussian import Gaussian, fit_gaussian
from weka_impute.options import option
from weka_impute.table import Floats, Table


@dataclass(frozen=True, eq=False)
class EMModel(Model):
    gaussian: Gaussian

    def predict(self, table: Table, jobs: int) -> Floats:
        return self.gaussian.fill(table.cells, jobs)


class EMImputer(Imputer):
    """Fits a multivariate normal by EM and fills with conditional means.

    1. Standardise the numbers and turn the labels into dummies.
    2. Give each gap its mean and covariance conditional on the observed cells of its row.
    3. Estimate the mean and covariance again from these, and add the ridge.
    4. Repeat from 2 until the fills change by less than `tol` standard deviations, or `max_iter` times.

    A nominal gap gets the label with the largest conditional mean. Row weights count. A long table is
    sampled, a very wide one gets fewer rounds, and the rarest of several hundred labels count as one. The
    method sees only linear relations, and outliers pull it.

    Dempster, Laird and Rubin (1977). Maximum likelihood from incomplete data via the EM algorithm. Journal
    of the Royal Statistical Society B 39.

    >>> import numpy as np
    >>> rows = np.array([[1, 2], [2, 4], [3, 6], [4, 8], [2.5, np.nan], [3.5, np.nan]])
    >>> EMImputer(ridge=0, tol=0).fit_transform(rows)[4:].round(2)
    array([[2.5, 5. ],
           [3.5, 7. ]])
    """

    name = "em"

    ridge: float | None = option(
        default=None,
        minimum=0,
        help="Strength of the ridge, in rows of uncorrelated noise; by default taken from the data.",
    )
    max_iter: int = option(default=30, minimum=1, help="The most rounds of EM.")
    tol: float = option(
        default=0.005, minimum=0, help="Stop when the fills change by fewer standard deviations than this."
    )

    def _cost(self, table: Table) -> Cost:
        return covariance_cost(table, min(2 * self.max_iter, 20), conditions=True)

    def _learn(self, table: Table) -> Model:
        fit = fit_gaussian(
            table, ridge=self.ridge, max_iter=self.max_iter, tol=self.tol, seed=self._seed, jobs=self._jobs
        )
        return EMModel(fit.gaussian, training=Training(len(fit.changes), fit.changes))

"""Linear, logistic and multinomial regression on the columns that a row has."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weka_impute.common.parallel import thread_map
from weka_impute.core.cost import Cost, covariance_cost
from weka_impute.core.summary import Training
from weka_impute.imputers.base import Imputer, Model
from weka_impute.learners.encoding import Encoding
from weka_impute.learners.gaussian import Gaussian, fit_gaussian
from weka_impute.learners.linear_models import fit_linear, fit_logistic
from weka_impute.learners.patterns import common_patterns, pattern_keys
from weka_impute.learners.rowwise import map_rows
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.options import option
from weka_impute.stored import Stored
from weka_impute.table import Floats, Mask, Table

_MOST_ROWS = 10_000
_ROWS_PER_PREDICTOR = 3
_LOGISTIC_RIDGE = 4.0  # without one, labels that the predictors separate have no best fit
_MOST_WORK = 3e9  # multiplications, for all patterns' own regressions together
_MOST_SHARED_WORK = 5e10  # and for the shared logistic ones
_CELLS_FOR_THREADS = 30_000  # in a smaller table, threads would only queue for the interpreter


@dataclass(frozen=True, eq=False)
class Regression(Stored):
    """Predicts one column from the coordinates of a completed row."""

    column: int
    coefficients: Floats  # a row for each coordinate, then the intercept; a column for each label
    pattern: Mask | None = None  # the gaps of the rows that it is meant for; None for any row


@dataclass(frozen=True, eq=False)
class RegressionModel(Model):
    gaussian: Gaussian
    regressions: tuple[Regression, ...]  # a later one overrules an earlier one

    def predict(self, table: Table, jobs: int) -> Floats:
        return map_rows(lambda rows: self._fill(table.cells[rows]), len(table), jobs)

    def _fill(self, cells: Floats) -> Floats:
        encoding, gaps = self.gaussian.encoding, np.isnan(cells)
        completed, patterns = self.gaussian.complete(cells), pattern_keys(gaps)
        fills = encoding.decode(completed)
        for regression, key in zip(self.regressions, self._patterns, strict=True):
            column, coefficients = regression.column, regression.coefficients
            rows = gaps[:, column] if key is None else patterns == key
            # As a stack of one-row matrices, so that a row's result does not depend on its batch.
            scores = (completed[rows, None, :] @ coefficients[:-1])[:, 0] + coefficients[-1]
            if encoding.label_counts[column]:
                fills[rows, column] = scores.argmax(axis=1)
            else:
                fills[rows, column] = scores[:, 0] * encoding.scale[column] + encoding.shift[column]
        return fills

    @cached_property
    def _patterns(self) -> list[np.void | None]:
        return [
            None if each.pattern is None else pattern_keys(each.pattern[None])[0] for each in self.regressions
        ]


class RegressionImputer(Imputer):
    """Regresses each gap's column on the columns that its row has.

    The regression is linear for a number, logistic for two labels and multinomial for more. As in the paper,
    a pattern of gaps gets its own, trained on the rows that have the target and all the predictors.

    With many scattered gaps hardly any row has them all, and nearly every row has its own pattern. So the
    paper's fit is made for the commonest patterns only, and only where it keeps half of the rows that have
    the target and three rows for each predictor. Any other row gets regressions that all rows inform:

    1. The linear ones come from the covariance that `em` estimates. On complete training rows, with three
       for each predictor, they are the paper's exactly.
    2. A label comes from one logistic model on all other columns, in which each absent predictor is replaced
       by its linear regression on the present ones. With several hundred nominal columns, or in a second
       column of several hundred labels, the linear model picks the label instead.

    Logistic slopes always have a light ridge. Row weights count, and a long table is sampled.

    Silva-Ramírez et al. (2011). Missing value imputation on missing completely at random data using
    multilayer perceptrons. Neural Networks 24.

    >>> rows = np.array([[1, 3], [2, 5], [3, 7], [6, 13], [5, np.nan]])
    >>> RegressionImputer().fit_transform(rows)[-1].round(6)
    array([ 5., 11.])
    """

    name = "regression"

    max_patterns: int = option(
        default=100,
        minimum=0,
        help="How many of the commonest patterns of gaps may get regressions of their own.",
    )
    ridge: float | None = option(
        default=None,
        minimum=0,
        help="Ridge of the linear regressions, in rows of noise; by default taken from the data.",
    )

    def _cost(self, table: Table) -> Cost:
        return covariance_cost(table, 20, conditions=True)

    def _learn(self, table: Table) -> Model:
        predictors = np.maximum(table.label_counts - 1, 1).sum() - 1
        exact = not table.gaps.any() and len(table) >= _ROWS_PER_PREDICTOR * predictors
        ridge = 0.0 if exact and self.ridge is None else self.ridge
        gaussian = fit_gaussian(table, ridge=ridge, seed=self._seed, jobs=self._jobs).gaussian
        chosen = sample_rows(table, _MOST_ROWS, self._seed)
        sample = Table(table.cells[chosen], table.attributes, relative_weights(table)[chosen])
        jobs = self._jobs if sample.cells.size >= _CELLS_FOR_THREADS else 1
        shared = _shared_logistic(gaussian, sample, jobs)
        encoding = gaussian.encoding
        matrix = encoding.encode(sample.cells)
        own = thread_map(
            lambda task: _fit(task, sample, encoding, matrix, self.ridge or 0.0),
            _own_tasks(sample, encoding, self.max_patterns),
            jobs,
        )
        training = Training(chosen={"own_regressions": len(own)})
        return RegressionModel(gaussian, (*shared, *own), training=training)


class _Task(NamedTuple):
    column: int
    rows: Mask | slice
    pattern: Mask | None = None


def _fit(task: _Task, table: Table, encoding: Encoding, matrix: Floats, ridge: float) -> Regression:
    column, rows, pattern = task
    used = encoding.owners != column if pattern is None else ~pattern[encoding.owners]
    predictors, weights = matrix[rows][:, used], table.row_weights[rows]
    if count := table.label_counts[column]:
        labels = table.cells[rows, column].astype(np.intp)
        fitted = fit_logistic(predictors, labels, count, weights, _LOGISTIC_RIDGE)
    else:
        fitted = fit_linear(predictors, matrix[rows, encoding.starts[column]], weights, ridge)
    coefficients = np.zeros((encoding.width + 1, fitted.shape[1]))
    coefficients[np.append(used, True)] = fitted
    return Regression(int(column), coefficients, pattern)


def _shared_logistic(gaussian: Gaussian, table: Table, jobs: int) -> list[Regression]:
    """A model on all other columns for each nominal one. Where there is none, the linear one stands."""

    def fit(column: int) -> Regression:
        known = table.take(~gaps[:, column])
        # The absent predictors must be estimated without the target, as they will be when it is a gap.
        hidden = known.cells.copy()
        hidden[:, column] = np.nan
        return _fit(_Task(column, slice(None)), known, gaussian.encoding, gaussian.complete(hidden), 0.0)

    gaps, widths = table.gaps, np.diff(gaussian.encoding.starts)
    # A column whose rare labels share a dummy is too wide for a logistic model.
    targets = np.flatnonzero((widths == table.label_counts - 1) & ~gaps.all(axis=0))
    missing = (gaps @ widths).astype(np.float64)
    solved = np.minimum(missing, widths.sum() - missing)
    if len(targets) * (solved**3 / 6 + solved * widths.sum()).sum() > _MOST_SHARED_WORK:
        return []
    return thread_map(fit, targets.tolist(), jobs, "Fitting logistic models")


def _own_tasks(table: Table, encoding: Encoding, most: int) -> Iterator[_Task]:
    """The paper's regressions that have enough rows, for the commonest patterns first."""
    gaps = table.gaps
    patterns = common_patterns(gaps)[0]
    patterns = patterns[patterns.any(axis=1) & ~patterns.all(axis=1)][:most]
    usable = ~patterns @ gaps.T.astype(np.float32) == 0
    counts = usable @ (~gaps).astype(np.float32)
    widths = ~patterns @ np.diff(encoding.starts)
    enough = (2 * counts >= (~gaps).sum(axis=0)) & (counts >= _ROWS_PER_PREDICTOR * widths[:, None])
    work = 0.0
    for index, column in np.argwhere(patterns & enough):
        labels, width = table.label_counts[column], widths[index]
        work += counts[index, column] * (width + 20) * (50 * labels or width)
        if work > _MOST_WORK:
            return
        yield _Task(column, usable[index] & ~gaps[:, column], patterns[index].copy())

"""Support vector regressions for all columns of a table, kept as arrays over one set of rows."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from weka_impute.common.parallel import thread_map
from weka_impute.learners.encoding import Encoding, observed_mean
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Mask, Table

Kernel = Literal["rbf", "sigmoid"]

_WIDTHS = {"rbf": 0.5, "sigmoid": 0.1}  # gamma, times the mean squared length of a row
_MOST_LABELS = 50
# Inputs are multiples of this, at most 6 in size. Their dot products are then exact, so BLAS gives the same
# bits in whatever order it sums.
_GRAIN = 2.0**-14


class Settings(NamedTuple):
    kernel: Kernel
    cost: float
    epsilon: float


@dataclass(frozen=True, eq=False)
class Machines(Stored):
    """A machine for each of some columns of the encoded table.

    A gap is 0 among the inputs, so the column to fill drops out of a row's dot products by itself, and one
    kernel matrix serves all machines. That column's part of a vector's length is folded into `coefficients`.
    """

    encoding: Encoding
    centre: Floats
    kernel: Kernel
    gamma: float
    vectors: Floats  # (rows, encoded columns)
    outputs: Ints  # the encoded column of each machine
    coefficients: Floats  # (machines, rows)
    intercepts: Floats

    def predict(self, cells: Floats) -> Floats:
        """Cells whose values at the gaps are the fills."""
        return self._predict(cells, np.isnan(cells))

    def predict_each(self, cells: Floats) -> Floats:
        """For every cell, the fill that it would get if it were a gap."""
        columns = np.arange(cells.shape[1])
        alone = (np.broadcast_to(columns == column, cells.shape) for column in columns)
        fills = [self._predict(np.where(gaps, np.nan, cells), gaps)[gaps] for gaps in alone]
        return np.column_stack(fills)

    def _predict(self, cells: Floats, wanted: Mask) -> Floats:
        inputs = _inputs(self.encoding.encode(cells), self.centre)
        lengths = (inputs**2).sum(axis=1), (self.vectors**2).sum(axis=1)
        kernel = _kernel(self.kernel, self.gamma, inputs @ self.vectors.T, *lengths)
        # A label without a machine must lose to those that have one.
        coded = np.tile(
            np.where(self.encoding.label_counts[self.encoding.owners], -np.inf, 0), (len(cells), 1)
        )
        owners = self.encoding.owners[self.outputs]
        for column in np.flatnonzero(wanted.any(axis=0)):
            rows = np.flatnonzero(wanted[:, column])
            own = kernel[rows]
            for machine in np.flatnonzero(owners == column):
                values = (own * self.coefficients[machine]).sum(axis=1) + self.intercepts[machine]
                coded[rows, self.outputs[machine]] = values
        return self.encoding.decode(coded)


def count_machines(table: Table) -> int:
    return int(np.clip(table.label_counts, 1, _MOST_LABELS).sum())


def fit_machines(
    table: Table, encoding: Encoding, settings: Settings, jobs: int = 1, stage: str | None = None
) -> Machines:
    """Train on the table's rows, whose weights must be positive."""
    from sklearn import config_context
    from sklearn.svm import SVR

    coded = encoding.encode(table.cells)
    centre = observed_mean(coded)
    inputs = _inputs(coded, centre)
    products = inputs @ inputs.T
    gamma = _WIDTHS[settings.kernel] / max(float(np.trace(products)) / max(len(inputs), 1), 1)

    def fit_column(column: int) -> list[tuple[int, Floats, float]]:
        span = np.arange(*encoding.starts[column : column + 2])
        rows = np.flatnonzero(~np.isnan(coded[:, span[0]]))
        if not len(rows):
            return []
        own = inputs[np.ix_(rows, span)]
        others = products[np.ix_(rows, rows)] - own @ own.T
        kernel = _kernel(settings.kernel, gamma, others, *[np.diagonal(others).copy()] * 2)
        folded = np.exp(gamma * (own**2).sum(axis=1) * (settings.kernel == "rbf"))
        machines: list[tuple[int, Floats, float]] = []
        for output in np.sort(span[np.argsort(-centre[span], kind="stable")[:_MOST_LABELS]]):
            if len(span) == 2 and machines:  # the second of two dummies is 1 minus the first
                return [*machines, (output, -machines[0][1], 1 - machines[0][2])]
            machine = SVR(kernel="precomputed", C=settings.cost, epsilon=settings.epsilon)
            with config_context(assume_finite=True, skip_parameter_validation=True):
                machine.fit(kernel, coded[rows, output], table.row_weights[rows])
            coefficients = np.zeros(len(inputs))
            coefficients[rows[machine.support_]] = machine.dual_coef_[0] * folded[machine.support_]
            machines.append((output, coefficients, machine.intercept_[0]))
        return machines

    fitted = [
        each for column in thread_map(fit_column, range(len(table.names)), jobs, stage) for each in column
    ]
    outputs, intercepts = np.array([each[0] for each in fitted], int), np.array([each[2] for each in fitted])
    coefficients = np.array([each[1] for each in fitted]).reshape(len(fitted), len(inputs))
    used = coefficients.any(axis=0)
    return Machines(
        encoding, centre, settings.kernel, gamma, inputs[used], outputs, coefficients[:, used], intercepts
    )


def _inputs(coded: Floats, centre: Floats) -> Floats:
    return np.round(np.clip(np.nan_to_num(coded - centre), -6, 6) / _GRAIN) * _GRAIN


def _kernel(kind: Kernel, gamma: float, products: Floats, left: Floats, right: Floats) -> Floats:
    """From dot products, which it overwrites, and the squared lengths of the two sets of rows."""
    if kind == "sigmoid":
        products *= gamma
        return np.tanh(products, out=products)
    products *= 2
    products -= left[:, None]
    products -= right
    products *= gamma
    return np.exp(products, out=products)

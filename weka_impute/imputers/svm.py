"""The support vector imputer that Silva-Ramírez et al. (2011) compare their perceptron with."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from weka_impute.algorithms.criteria import evaluate_fills
from weka_impute.core.cluster.mapping import spread_map
from weka_impute.core.cost import Cost
from weka_impute.core.summary import Training
from weka_impute.imputers.base import Model
from weka_impute.imputers.base.selecting import SelectedModel, SelectingImputer
from weka_impute.learners.encoding import Encoding
from weka_impute.learners.rowwise import map_rows
from weka_impute.learners.support_vectors import Kernel, Machines, Settings, count_machines, fit_machines
from weka_impute.neural.selection import SelectionRow, assign_folds, ranked
from weka_impute.options import option
from weka_impute.table import Floats, Table

_DEFAULTS = Settings("rbf", 1.0, 0.1)
_SELECTION_ROWS = 500


@dataclass(frozen=True, eq=False)
class SVMModel(SelectedModel):
    machines: Machines

    def predict(self, table: Table, jobs: int) -> Floats:
        return map_rows(lambda rows: self.machines.predict(table.cells[rows]), len(table), jobs, 256)


class SVMImputer(SelectingImputer):
    """A support vector machine for each column, trained on rows that have gaps themselves.

    From section 5 of Silva-Ramírez et al., "Missing value imputation on missing completely at random data
    using multilayer perceptrons", Neural Networks 24 (2011).

    1. Standardise numbers, give each label a dummy, and put the mean in place of a gap.
    2. For each number and each dummy, fit scikit-learn's support vector regression on the other columns, over
       the rows where it is observed.
    3. Fill a number with its prediction, and a label with the largest of its column's predictions.

    With `select`, one kernel, C and epsilon for all columns are chosen by cross-validated GCD, and
    `selection_` holds the results. The paper gives neither its grid nor its coding of gaps.

    Training grows with the square of the rows, so it learns from a sample of about 2,000 at most, and gains
    nothing from a longer table. The model holds those rows. Only a column's 50 commonest labels are fills.

    >>> x = np.linspace(0, 10, 60)
    >>> table = np.column_stack([x, 2 * x])
    >>> table[30, 1] = np.nan
    >>> round(float(SVMImputer().fit_transform(table)[30, 1]))
    10
    """

    name = "svm"

    kernel: Kernel | None = option(default=None, help="The kernel; rbf unless it is selected.")
    cost: float | None = option(
        default=None, minimum=1e-6, maximum=1e4, help="C, the cost of an error; 1 unless it is selected."
    )
    epsilon: float | None = option(
        default=None,
        minimum=0,
        help="The error that costs nothing, in standard deviations; 0.1 unless it is selected.",
    )
    grid_costs: Sequence[float] | None = option(
        default=None,
        minimum=1e-6,
        maximum=1e4,
        help="Select among these values of C, not 1/32, 1/8, 1/2, 2 and 8; implies select.",
    )
    grid_epsilons: Sequence[float] | None = option(
        default=None, minimum=0, help="Select among these epsilons, not 0.02, 0.2 and 0.4; implies select."
    )

    def _cost(self, table: Table) -> Cost:
        rows, machines = min(len(table), self.max_rows or _default_rows(table)), count_machines(table)
        width = table.encoded_width
        training = rows**2 * (7e-9 * len(table.attributes) + 4e-9 * machines)
        gaps = table.gaps
        filling = rows * (
            gaps.any(axis=1).sum() * (8e-9 + 5e-11 * width) + 1.5e-9 * gaps.mean() * machines * len(table)
        )
        if self.selects:
            settings = len(self._grid())
            training += settings * self.folds * training * (min(rows, _SELECTION_ROWS) / rows) ** 2
        return Cost(
            training + filling, 8.0 * rows * (3 * rows + 2 * width), "learn from fewer rows with --max-rows"
        )

    def _learn(self, table: Table) -> Model:
        encoding = Encoding.standard(table)
        sample = self._sample(table, _default_rows(table))
        if self.selects:
            selection = self._select(sample, encoding)
            settings = Settings(*(selection[0][name] for name in Settings._fields))
        else:
            given = {name: getattr(self, name) for name in Settings._fields}
            selection, settings = (), _DEFAULTS._replace(**{k: v for k, v in given.items() if v is not None})
        machines = fit_machines(sample, encoding, settings, self._jobs, "Training the machines")
        return SVMModel(machines, training=Training(chosen=settings._asdict()), selection=selection)

    def _select(self, table: Table, encoding: Encoding) -> tuple[SelectionRow, ...]:
        """Each observed cell of a fold is filled from the rest of its row, so nothing else need be hidden."""
        table = self._sample(table, _SELECTION_ROWS)
        folds = assign_folds(np.arange(len(table)), self.folds, self._seed)
        grid = self._grid()

        def cross_validate(settings: Settings) -> Floats:
            fills = np.empty_like(table.cells)
            for fold in np.unique(folds):
                machines = fit_machines(table.take(folds != fold), encoding, settings)
                fills[folds == fold] = machines.predict_each(table.cells[folds == fold])
            return fills

        fills = spread_map(cross_validate, grid, self._jobs, "Selecting the machines")
        return ranked(
            [(s._asdict(), evaluate_fills(table, ~table.gaps, f)) for s, f in zip(grid, fills, strict=True)]
        )

    def _grid(self) -> list[Settings]:
        axes = (
            [self.kernel] if self.kernel else ["rbf", "sigmoid"],
            self._axis("cost", "grid_costs", (1 / 32, 1 / 8, 1 / 2, 2, 8)),
            self._axis("epsilon", "grid_epsilons", (0.02, 0.2, 0.4)),
        )
        return [Settings(*values) for values in product(*axes)]


def _default_rows(table: Table) -> int:
    return int(np.clip(20_000 / np.sqrt(count_machines(table)), 500, 2000))

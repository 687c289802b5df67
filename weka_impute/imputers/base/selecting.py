"""What the perceptron and the support vector machines share: a sample of rows, and a search on request."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from weka_impute.algorithms.criteria import declare_ordinal
from weka_impute.common.columns import Columns
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Imputer, Model
from weka_impute.learners.sampling import relative_weights, sample_rows
from weka_impute.neural.selection import SelectionRow
from weka_impute.options import option
from weka_impute.table import Table


@dataclass(frozen=True, eq=False)
class SelectedModel(Model):
    selection: tuple[SelectionRow, ...] = field(default=(), kw_only=True)


class SelectingImputer(Imputer):
    select: bool = option(
        default=False, help="Choose the settings from a grid by cross-validated GCD, as the MLP paper does."
    )
    folds: int = option(default=10, minimum=2, help="Number of folds of the selection.")
    ordinal: Columns | None = option(
        default=None,
        role="columns",
        help="Nominal columns whose labels are declared in order, which the selection judges as ordinal.",
    )
    max_rows: int | None = option(
        default=None, minimum=2, help="Learn from about this many random rows; by default, set by the width."
    )

    @property
    def selects(self) -> bool:
        """Whether a fit searches a grid, as any `grid_` option implies."""
        return self.select or any(getattr(self, name) for name in self.options() if name.startswith("grid_"))

    @property
    def selection_(self) -> list[SelectionRow]:
        """A dict for each configuration that the selection tried, the best first; empty if there was none."""
        if not hasattr(self, "fitted_"):
            raise AttributeError("selection_ exists once the imputer is fitted")
        model = self.fitted_.model
        return [dict(line) for line in model.selection] if isinstance(model, SelectedModel) else []

    def _in_view(self, columns: Columns | None, table: Table) -> list[str]:
        return [] if columns is None else [name for name in self._named(columns) if name in table.names]

    def _sample(self, table: Table, default_rows: int) -> Table:
        """Rows of positive weight, with weights that average 1 and the ordinal columns marked."""
        sample = table.take(sample_rows(table, self.max_rows or default_rows, self._seed))
        sample = replace(sample, weights=relative_weights(sample))
        return declare_ordinal(sample, self._in_view(self.ordinal, table))

    def _axis(self, single: str, several: str, default: Sequence[Any]) -> tuple[Any, ...]:
        """The values of one setting in the grid, from the options that fix it or list its candidates."""
        fixed, listed = getattr(self, single), getattr(self, several)
        if fixed is not None and listed:
            one, other = (self.options()[name].cli for name in (single, several))
            raise ImputeError(f"{one} fixes what {other} would select: give only one of them")
        values = (listed or default) if fixed is None else [fixed]
        return tuple(dict.fromkeys(map(self.options()[several].type, values)))

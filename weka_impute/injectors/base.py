"""The bases of all injectors."""

from dataclasses import dataclass, field, replace
from typing import Any, ClassVar, Self

import numpy as np

from weka_impute.common.columns import Columns, class_option, find_columns, with_class
from weka_impute.core.batch_filter import BatchFilter
from weka_impute.errors import ImputeError
from weka_impute.io import containers
from weka_impute.options import Configurable, option
from weka_impute.stored import Stored
from weka_impute.table import Floats, Mask, Table


@dataclass(eq=False)
class State(Stored):
    """What an injector carries from one batch to the next. Each kind uses some of the fields."""

    names: tuple[str, ...]
    generator: dict[str, Any] = field(default_factory=dict)  # the state of NumPy's PCG64
    threshold: float | None = None  # the score from which the first batch lost its cells
    # By column name: the first batch's distinct values, and what each adds to a score.
    effects: dict[str, tuple[Floats, Floats]] = field(default_factory=dict)
    drivers: tuple[int, ...] = ()
    streams: tuple[tuple[int, int], ...] = ()  # columns, each with the state of a Java random stream
    stages: tuple["State", ...] = ()


class Injector(Configurable, BatchFilter):
    """Makes gaps, and returns the kind of container it is given.

    `fit` starts the random streams afresh; each `transform` takes them further, as later batches do in WEKA.
    """

    name: ClassVar[str]  # what `--mechanism` takes
    weka_scheme: ClassVar[str | None] = None  # the class of the original packages that this stands in for

    class_column: str | int | None = class_option("gets no gaps unless it is asked for")

    def fit(self, X: Any, y: Any = None) -> Self:
        self.check_options()
        table = with_class(containers.to_table(X), self.class_column)
        self.state_ = State(table.names)
        self._start(table)
        return self

    def transform(self, X: Any) -> Any:
        if not hasattr(self, "state_"):
            raise ImputeError(
                f"this {type(self).__name__} is not fitted yet: call fit or fit_transform first"
            )
        table = containers.to_table(X)
        if table.names != self.state_.names:
            raise ImputeError("this table's columns are not the first table's: give both the same header")
        holed = self._inject(with_class(table, self.class_column))
        return containers.restore(X, table, replace(holed, class_index=table.class_index))

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X).transform(X)

    def _start(self, table: Table) -> None:
        """Prepare for the first batch."""

    def _hide(self, table: Table) -> Mask:
        """The cells to blank."""
        raise NotImplementedError

    def _inject(self, table: Table) -> Table:
        return table.with_cells(np.where(self._hide(table), np.nan, table.cells))


class RangeInjector(Injector):
    """An injector that works on chosen columns."""

    columns: Columns | None = option(
        default=None,
        role="columns",
        weka="-R",
        help="The columns that get gaps; by default all but the class.",
    )
    invert: bool = option(default=False, weka="-V", help="Take the other columns instead.")

    def _range(self, table: Table) -> list[int]:
        """The columns as written, with repeats; all of them if none were."""
        everything = range(len(table.names))
        written = list(everything) if self.columns is None else find_columns(self.columns, table.names)
        return sorted(set(everything) - set(written)) if self.invert else written

    def _targets(self, table: Table) -> list[int]:
        """The columns that get gaps, in ascending order."""
        spared = set(table.class_indices) if self.columns is None else set()
        return sorted(set(self._range(table)) - spared)

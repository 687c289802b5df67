"""What a fitted imputer keeps."""

from dataclasses import dataclass, field
from functools import cached_property

from weka_impute.core.summary import Summary, Training
from weka_impute.core.view import View
from weka_impute.stored import Stored
from weka_impute.table import Floats, Mask, Table


@dataclass(frozen=True, eq=False)
class Model(Stored):
    """What a method has learnt. This one has learnt nothing, so every gap gets its column's mean or mode."""

    training: Training = field(default_factory=Training, kw_only=True)

    def predict(self, table: Table, jobs: int) -> Floats:
        """Cells shaped like the table's, of which only those at its gaps are read.

        A row's values must not depend on the other rows or on `jobs`, to the last bit. They need not be
        legal, and NaN stands for the column's mean or mode. The table must not be changed.
        """
        return table.cells

    @property
    def constants(self) -> Floats | None:
        """If the rows make no difference, the value of each column. `predict` is then not asked."""
        return None

    @property
    def reads_batch(self) -> bool:
        """Whether a table's rows inform each other's fills, through `given`. It then cannot be streamed."""
        return False

    def given(self, batch: Table, jobs: int) -> "Model":
        """The model that predicts the rows of `batch`, which is the view of a whole table."""
        return self

    @property
    def clips(self) -> bool:
        """Whether fills are brought into the observed range."""
        return True

    @property
    def deduces(self) -> bool:
        """Whether `deduce` is to be asked."""
        return False

    def deduce(self, table: Table) -> Floats:
        """The cells, with the gaps filled that follow from rules. Of wild cells only codes are hidden."""
        raise NotImplementedError

    @property
    def leaves_gaps(self) -> bool:
        """Whether `leaves` is to be asked."""
        return False

    def leaves(self, table: Table) -> Mask:
        """The cells, shaped like the table's, that stay empty if they are gaps, in draws too."""
        raise NotImplementedError


@dataclass(frozen=True, eq=False)
class Fitted(Stored):
    """Everything that `fit` learns."""

    view: View
    model: Model
    summary: Summary
    by_name: bool

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(column.attribute.name for column in self.view.columns)

    @cached_property
    def targets(self) -> list[int]:
        """The columns whose gaps are filled."""
        return [index for index, name in enumerate(self.names) if name not in self.summary.skipped]

    @cached_property
    def marked(self) -> list[int]:
        """The columns that had gaps filled at fit."""
        return [index for index, name in enumerate(self.names) if name in self.summary.filled]

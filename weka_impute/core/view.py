"""The part of a table that a method gets to see."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from weka_impute.common.recoding import label_codes, recode
from weka_impute.core.layout import CLASS, EMPTY, IDENTIFIER, IGNORED, TEXT, TEXT_DATES, Column
from weka_impute.learners.outliers import Fences
from weka_impute.stored import Stored
from weka_impute.table import Attribute, Floats, Ints, Kind, Mask, Table


class Scope(StrEnum):
    """How much a method sees."""

    # Usable columns with two or more distinct values, with only the labels that occur. An infinity or an
    # unknown label is a gap.
    COMPACT = "compact"
    # The same, and the class.
    WITH_CLASS = "with class"
    # As the first, and what places a row in time or in a group: text that recurs, as a nominal column that
    # is not filled, and in `Table.index` a frame's index and any dates that are held as text.
    WITH_KEYS = "with keys"
    # As WEKA's learners see a file: also constant and empty columns, every declared label, and an empty
    # class column. All of these count in a random forest's draws.
    HEADER = "header"
    # Every column, and every value but text and those ignored. Fills are taken as they are, legal or not.
    RAW = "raw"


_ALSO_SHOWN = {Scope.WITH_CLASS: CLASS, Scope.WITH_KEYS: TEXT}


@dataclass(frozen=True, eq=False)
class View(Stored):
    """Maps cells in the fitted table's layout to a method's own, and back."""

    columns: tuple[Column, ...]
    class_index: int | None
    scope: Scope
    keys: tuple[Attribute, ...] = ()  # the columns of the view's index
    fences: Fences | None = None  # of all columns
    screens: bool = False  # whether wild cells are gaps to the method

    def __post_init__(self) -> None:
        object.__setattr__(self, "scope", Scope(self.scope))
        if self.class_index is not None and not 0 <= self.class_index < len(self.columns):
            raise ValueError("the class is not among the columns")
        if self.fences and self.fences.limits.shape[1] != len(self.columns):
            raise ValueError("the fences do not fit the columns")

    @cached_property
    def positions(self) -> dict[int, int]:
        """For each visible column of the fitted table, its position in the view."""
        visible = (index for index, column in enumerate(self.columns) if self._shows(column))
        return {index: position for position, index in enumerate(visible)}

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        return tuple(self._attribute(self.columns[index]) for index in self.positions)

    def forgetting(self, unfilled: Mapping[int, str]) -> "View":
        """Without the labels and figures of columns that only pass through, which are the user's data."""
        columns = list(self.columns)
        for index, why in unfilled.items():
            reason = columns[index].unusable
            if why in (IDENTIFIER, TEXT_DATES, IGNORED) or (reason and index not in self.positions):
                columns[index] = Column(Attribute(columns[index].attribute.name, Kind.STRING), reason)
        return replace(self, columns=tuple(columns))

    def encode(self, table: Table) -> Table:
        """The view of the fitted table, without an index."""

        def read(index: int) -> Floats:
            own, values = table.attributes[index], table.cells[:, index]
            if own.is_text:  # a key, which has kept only the texts that recur
                return recode(values, label_codes(own.labels, self.columns[index].attribute.labels))
            return values

        encoded = self.encode_columns(read, len(table), table.weights)
        self.screen(encoded)
        return encoded

    def encode_columns(self, read: Callable[[int], Floats], rows: int, weights: Floats | None) -> Table:
        """The view, yet to be screened, of the rows whose fitted columns `read` gives. It is a copy."""
        visible = np.empty((rows, len(self.positions)), order="F")
        # Arithmetic quiets a signalling NaN, such as R's NA, which np.nanmin would not skip.
        with np.errstate(invalid="ignore"):
            for index, position in self.positions.items():
                np.multiply(self._encode_column(index, read), 1.0, out=visible[:, position])
        if self.scope is not Scope.RAW:
            if (infinite := np.isinf(visible)).any():
                visible[infinite] = np.nan
            for position, column in self._dates.items():
                visible[:, position] = column.to_model(visible[:, position])
        weights = None if weights is None else np.array(weights, dtype=np.float64)
        class_index = None if self.class_index is None else self.positions.get(self.class_index)
        return Table(visible, self.attributes, weights, class_index)

    def screen(self, encoded: Table, only_codes: bool = False) -> Ints:
        """Turn the wild cells of `encoded` itself into gaps, and say which rows had any."""
        if self.screens and self._visible_fences:
            wild = self._visible_fences.find(encoded.cells, only_codes)
            if wild.any():
                encoded.cells[wild] = np.nan
                return np.flatnonzero(wild.any(axis=1))
        return np.empty(0, np.intp)

    def wild_cells(self, table: Table, fitted: Mapping[int, int]) -> Mask:
        """Of any table, in which the column at each position stands for that fitted one."""
        alike = {
            at: i for at, i in fitted.items() if table.attributes[at].kind is self.columns[i].attribute.kind
        }
        if self.fences is None:
            return np.zeros(table.cells.shape, bool)
        return self.fences.select([alike.get(at, -1) for at in range(len(table.names))]).find(table.cells)

    def decode(self, index: int, values: Floats) -> Floats:
        """A method's values for one column, in the fitted table's codes."""
        seen = self.columns[index].seen
        if seen is None or not self._drops_labels:
            return values
        known = (values >= 0) & (values < len(seen))
        return recode(np.where(known, values, np.nan), seen.astype(np.float64))

    @property
    def _drops_labels(self) -> bool:
        return self.scope not in (Scope.HEADER, Scope.RAW)

    @cached_property
    def _visible_fences(self) -> Fences | None:
        return self.fences and self.fences.select(list(self.positions))

    @cached_property
    def _dates(self) -> dict[int, Column]:
        """By their position in the view."""
        return {
            at: self.columns[index] for index, at in self.positions.items() if self.columns[index].is_date
        }

    def _shows(self, column: Column) -> bool:
        if self.scope is Scope.RAW:
            return True
        if self.scope is Scope.HEADER:
            return column.unusable in (None, CLASS, EMPTY)
        return column.unusable in (None, _ALSO_SHOWN.get(self.scope)) and column.varies

    def _attribute(self, column: Column) -> Attribute:
        attribute = column.attribute
        if attribute.is_text or column.unusable == IGNORED:
            return Attribute(attribute.name)
        if column.packed and self.scope is not Scope.RAW:
            return Attribute(attribute.name, Kind.DATE, date_format="yyyyMMdd", weight=attribute.weight)
        if column.seen is not None and self._drops_labels:
            return replace(attribute, labels=tuple(attribute.labels[code] for code in column.seen))
        return attribute

    @cached_property
    def _compact_codes(self) -> dict[int, Floats]:
        """For each visible column that leaves labels out, the view's code of every declared label."""
        found = {}
        for index in self.positions if self._drops_labels else ():
            seen, declared = self.columns[index].seen, len(self.columns[index].attribute.labels)
            if seen is not None and len(seen) < declared:
                found[index] = np.full(declared, np.nan)
                found[index][seen] = np.arange(len(seen))
        return found

    def _encode_column(self, index: int, read: Callable[[int], Floats]) -> Floats | float:
        column = self.columns[index]
        blank = column.unusable == IGNORED or (self.scope is Scope.HEADER and column.unusable)
        if blank or column.attribute.is_text:
            return np.nan
        return (
            recode(read(index), self._compact_codes[index]) if index in self._compact_codes else read(index)
        )

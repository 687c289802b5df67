"""The part of a table that a method gets to see."""

from dataclasses import dataclass, replace
from enum import StrEnum
from functools import cached_property

import numpy as np

from weka_impute.imputers.layout import CLASS, EMPTY, Column
from weka_impute.stored import Stored
from weka_impute.table import Attribute, Floats, Table


class Scope(StrEnum):
    """How much a method sees."""

    # Usable columns with two or more distinct values, with only the labels that occur. An infinity or an
    # unknown label is a gap.
    COMPACT = "compact"
    # The same, and the class.
    WITH_CLASS = "with class"
    # As WEKA's learners see a file: also constant and empty columns, every declared label, and an empty
    # class column. All of these count in a random forest's draws.
    HEADER = "header"
    # Every column and value. The method's fills are taken as they are, legal or not.
    RAW = "raw"


@dataclass(frozen=True, eq=False)
class View(Stored):
    """Maps cells in the fitted table's layout to a method's own, and back."""

    columns: tuple[Column, ...]
    class_index: int | None
    scope: Scope

    def __post_init__(self) -> None:
        object.__setattr__(self, "scope", Scope(self.scope))

    @cached_property
    def positions(self) -> dict[int, int]:
        """For each visible column of the fitted table, its position in the view."""
        visible = (index for index, column in enumerate(self.columns) if self._shows(column))
        return {index: position for position, index in enumerate(visible)}

    @cached_property
    def attributes(self) -> tuple[Attribute, ...]:
        return tuple(self._attribute(self.columns[index]) for index in self.positions)

    def encode(self, cells: Floats, weights: Floats | None) -> Table:
        visible = np.empty((len(cells), len(self.positions)), order="F")
        for index, position in self.positions.items():
            visible[:, position] = self._encode_column(self.columns[index], cells[:, index])
        class_index = None if self.class_index is None else self.positions.get(self.class_index)
        return Table(visible, self.attributes, weights, class_index)

    def decode(self, index: int, values: Floats) -> Floats:
        """A method's values for one column, in the fitted table's codes."""
        seen = self.columns[index].seen
        if seen is None or not self._drops_labels:
            return values
        return recode(values, seen.astype(np.float64))

    @property
    def _drops_labels(self) -> bool:
        return self.scope in (Scope.COMPACT, Scope.WITH_CLASS)

    def _shows(self, column: Column) -> bool:
        if self.scope is Scope.RAW:
            return True
        if self.scope is Scope.HEADER:
            return column.unusable in (None, CLASS, EMPTY)
        wanted = column.unusable is None or (column.unusable == CLASS and self.scope is Scope.WITH_CLASS)
        return wanted and column.varies

    def _attribute(self, column: Column) -> Attribute:
        attribute = column.attribute
        if attribute.is_text:
            return Attribute(attribute.name)
        if column.seen is not None and self._drops_labels:
            return replace(attribute, labels=tuple(attribute.labels[code] for code in column.seen))
        return attribute

    def _encode_column(self, column: Column, values: Floats) -> Floats | float:
        if column.attribute.is_text or (self.scope is Scope.HEADER and column.unusable):
            return np.nan
        if column.seen is not None and self._drops_labels:
            codes = np.full(len(column.attribute.labels), np.nan)
            codes[column.seen] = np.arange(len(column.seen))
            return recode(values, codes)
        return values if self.scope is Scope.RAW else np.where(np.isinf(values), np.nan, values)


def recode(values: Floats, codes: Floats) -> Floats:
    """Look each label index up in `codes`; a gap stays a gap."""
    if np.array_equal(codes, np.arange(len(codes))) and len(codes):
        return values
    return np.append(codes, np.nan)[np.where(np.isnan(values), len(codes), values).astype(np.intp)]

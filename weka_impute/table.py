"""The one in-memory form of a data set."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.stored import Stored

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]

DAY = 86_400_000  # in the cells of a date column


class Kind(StrEnum):
    """What a column holds; the kinds are ARFF's."""

    NUMERIC = "numeric"
    NOMINAL = "nominal"
    DATE = "date"
    STRING = "string"
    RELATIONAL = "relational"


@dataclass(frozen=True)
class Notation(Stored):
    """How a file wrote a column, so that a fitted imputer reads the next file alike. Empty means unknown."""

    na_values: tuple[str, ...] = ()  # as the user named them
    not_na: tuple[str, ...] = ()
    decimal_mark: str = ""
    date_order: str = ""
    prefix: str = ""  # a currency
    suffix: str = ""  # a unit, a currency or %
    clock: str = ""  # in a column of times, whether 10:30 is "h:m" or "m:s"
    day_start: int = 0  # the second at which times that run past midnight begin
    first_year: int = 0  # of the hundred that two digits stand for

    @property
    def unit(self) -> str:
        return (self.prefix + self.suffix).strip()


@dataclass(frozen=True)
class Attribute(Stored):
    """A column's name and type.

    A nominal, string or relational cell is a position in `labels`. A date is milliseconds since 1970, UTC.
    """

    name: str
    kind: Kind = Kind.NUMERIC
    labels: tuple[str, ...] = ()
    integer: bool = False
    ordered: bool = False
    date_format: str | None = None  # a Java SimpleDateFormat pattern
    weight: float = 1.0
    children: tuple["Attribute", ...] = ()  # the columns of a relational attribute
    inferred: bool = False  # the type was guessed from text, so a fitted imputer's type overrules it
    output: bool = False  # the file names it as a target, as KEEL and MEKA do
    notation: Notation = field(default=Notation(), compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "kind", Kind(self.kind))
        object.__setattr__(self, "labels", tuple(self.labels))

    @property
    def is_nominal(self) -> bool:
        return self.kind is Kind.NOMINAL

    @property
    def is_quantity(self) -> bool:
        """Numbers and dates, on which arithmetic makes sense."""
        return self.kind in (Kind.NUMERIC, Kind.DATE)

    @property
    def is_text(self) -> bool:
        """Strings and nested tables, which are only ever passed through."""
        return self.kind in (Kind.STRING, Kind.RELATIONAL)


@dataclass(frozen=True, eq=False, kw_only=True)
class Source:
    """What a reader kept of a file beyond the cells, so that a writer can give it back.

    It matches columns by name and rows by position. This one kept nothing.
    """

    format: str = "arff"  # in which the table is written if nothing names another
    gap_words: tuple[str, ...] = ()  # the texts that were read as gaps
    status: os.stat_result | None = None  # of the file, whose permissions bound those of an output

    def check_conversion(self) -> None:
        """Raise if another format would change what a cell says."""

    def gap_rows(self, name: str) -> Ints:
        """The rows in which a column had a gap."""
        return np.empty(0, np.intp)

    def exact_text(self, name: str) -> tuple[Ints, list[str]] | None:
        """The rows and texts of a numeric column's cells that float64 cannot hold."""
        return None

    def nanoseconds(self, name: str) -> Ints | None:
        """What a date column's cells have beyond their milliseconds."""
        return None


@dataclass(frozen=True, eq=False, repr=False)
class Table(Stored):
    """Rows of float64 cells in which NaN is a gap. Nothing in the package changes a table in place.

    >>> table = Table(np.array([[1.5, 0], [np.nan, 1]]), (Attribute("x"), Attribute("c", "nominal", "ab")))
    >>> table
    <Table 'data': 2 rows, 2 columns, 1 gaps>
    """

    cells: Floats
    attributes: tuple[Attribute, ...]
    weights: Floats | None = None  # None when every row weighs 1
    class_index: int | None = None
    relation: str = "data"
    source: Source = field(default=Source(), kw_only=True)
    index: "Table | None" = field(default=None, kw_only=True)  # a frame's dated or named index levels

    def __post_init__(self) -> None:
        object.__setattr__(self, "cells", np.asarray(self.cells, dtype=np.float64))
        object.__setattr__(self, "attributes", tuple(self.attributes))
        if self.cells.ndim != 2 or self.cells.shape[1] != len(self.attributes):
            raise ValueError(
                f"cells of shape {self.cells.shape} do not fit {len(self.attributes)} attributes"
            )
        if self.weights is not None and np.shape(self.weights) != (len(self.cells),):
            raise ValueError(f"there must be one weight for each of the {len(self.cells)} rows")

    def __len__(self) -> int:
        return len(self.cells)

    def __repr__(self) -> str:
        shape = f"{len(self)} rows, {len(self.attributes)} columns, {self.gaps.sum()} gaps"
        return f"<Table {self.relation!r}: {shape}>"

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(attribute.name for attribute in self.attributes)

    @property
    def class_indices(self) -> tuple[int, ...]:
        """The class and, if it is one of several targets that the file names, the others."""
        if self.class_index is None or not self.attributes[self.class_index].output:
            return () if self.class_index is None else (self.class_index,)
        return tuple(index for index, attribute in enumerate(self.attributes) if attribute.output)

    @cached_property
    def label_counts(self) -> Ints:
        """The number of labels of each nominal column, and 0 for the others."""
        return np.array([len(a.labels) if a.is_nominal else 0 for a in self.attributes], dtype=np.int64)

    @property
    def encoded_width(self) -> int:
        """The number of columns once each label has one of its own."""
        return int(np.maximum(self.label_counts, 1).sum())

    @property
    def gaps(self) -> Mask:
        return np.isnan(self.cells)

    @property
    def has_gaps(self) -> Mask:
        """For each column, whether it has any."""
        return np.asarray(self.gaps.any(axis=0))

    @property
    def row_weights(self) -> Floats:
        return np.ones(len(self)) if self.weights is None else self.weights

    def with_cells(self, cells: Floats) -> "Table":
        """The same rows and columns with other values."""
        return replace(self, cells=cells)

    def select(self, columns: Ints | Sequence[int]) -> "Table":
        """Some of the columns, without a class and no longer tied to the source."""
        return Table(self.cells[:, columns], tuple(self.attributes[at] for at in columns), self.weights)

    def joined(self, more: "Table") -> "Table":
        """These rows and then those of a table with the same columns, without weights, class or source."""
        index = None if self.index is None or more.index is None else self.index.joined(more.index)
        return Table(np.vstack([self.cells, more.cells]), self.attributes, index=index)

    def take(self, rows: Ints | Mask | list[int] | slice) -> "Table":
        """Some of the rows, no longer tied to the source."""
        weights = None if self.weights is None else self.weights[rows]
        index = None if self.index is None else self.index.take(rows)
        return replace(self, cells=self.cells[rows], weights=weights, source=Source(), index=index)

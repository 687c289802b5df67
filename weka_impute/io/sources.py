"""What a writer may ask of the source of a table, whichever format it was read from."""

import os
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import PurePath

import numpy as np

from weka_impute.common.recoding import label_codes, recode
from weka_impute.table import Attribute, Floats, Ints, Kind, Source, Table

WEIGHT_COLUMN = "weka_row_weight"


@dataclass(frozen=True, eq=False)
class TableSource(Source):
    """A source that keeps the table as it was read, and so can tell what has changed since."""

    table: Table

    @cached_property
    def positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.table.names)}

    def gap_rows(self, name: str) -> Ints:
        if name not in self.positions:
            return np.empty(0, np.intp)
        return np.flatnonzero(np.isnan(self.table.cells[:, self.positions[name]]))

    def changed_rows(self, attribute: Attribute, values: Floats) -> Ints:
        """The rows of a column of this source whose cells no longer say what the file says."""
        position = self.positions[attribute.name]
        was, old = self.table.attributes[position], self.table.cells[:, position]
        if was.is_quantity != attribute.is_quantity:
            return np.flatnonzero(np.isnan(old) != np.isnan(values))
        if was.labels != attribute.labels[: len(was.labels)]:
            old = recode(old, label_codes(was.labels, attribute.labels, unknown=-1))
        return np.flatnonzero((old != values) & ~(np.isnan(old) & np.isnan(values)))


def rounded(table: Table, index: int, decimals: int | None) -> Floats:
    """One column's cells, with the fills rounded. Without a source, no cell is known to be a fill."""
    values = np.ascontiguousarray(table.cells[:, index])
    attribute = table.attributes[index]
    if decimals is None or attribute.kind is not Kind.NUMERIC:
        return values
    filled = np.isin(np.arange(len(table)), table.source.gap_rows(attribute.name))
    values = values.copy()
    # NumPy's rounding multiplies first, which spoils the last digit when many decimals are asked for.
    values[filled] = [round(value, int(decimals)) + 0.0 for value in values[filled].tolist()]
    return values


def exact_cells(table: Table, index: int) -> tuple[Ints, list[str]]:
    """`exact_text` for the cells that are still as they were read."""
    exact = table.source.exact_text(table.names[index])
    pairs = zip(*exact, strict=True) if exact else ()
    kept = {row: text for row, text in pairs if row < len(table) and table.cells[row, index] == float(text)}
    return np.array(list(kept), dtype=np.intp), list(kept.values())


def nanoseconds(table: Table, index: int) -> Ints:
    """What each cell of a date column has beyond its whole milliseconds."""
    values = np.nan_to_num(table.cells[:, index])
    own = np.minimum(np.round((values - np.floor(values)) * 1000), 999).astype(np.int64) * 1000
    kept = table.source.nanoseconds(table.names[index])
    return own if kept is None or len(kept) != len(table) else np.where(kept > 0, kept, own)


def weights_as_column(table: Table) -> Table:
    """For a format that has no row weights."""
    if table.weights is None:
        return table
    cells = np.column_stack([table.cells, table.weights])
    return replace(table, cells=cells, attributes=(*table.attributes, Attribute(WEIGHT_COLUMN)), weights=None)


def weights_from_column(table: Table) -> Table:
    """The reverse of `weights_as_column`."""
    if table.names[-1:] != (WEIGHT_COLUMN,) or table.attributes[-1].kind is not Kind.NUMERIC:
        return table
    weights = table.cells[:, -1]
    if not (np.isfinite(weights) & (weights >= 0)).all():
        return table
    return replace(table, cells=table.cells[:, :-1], attributes=table.attributes[:-1], weights=weights)


def writable_name(file_name: str) -> str:
    """A name that is not UTF-8 holds characters that cannot be written."""
    return os.fsencode(file_name).decode(errors="replace")


def relation_name(file_name: str) -> str:
    stem = PurePath(writable_name(file_name).removesuffix(".gz"))
    return stem.stem if stem.suffix else "data"

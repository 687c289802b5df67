"""liac-arff's dictionaries, to and from a Table, in each of its layouts: dense, LOD and COO."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io.labels import labels_for, value_of
from weka_impute.io.values import Change, TableBuilder, is_gap, old_positions
from weka_impute.table import Attribute, Floats, Kind, Table

_NUMERIC = ("NUMERIC", "REAL", "INTEGER")


def is_liac(data: Any) -> bool:
    """And not a row, or columns, that happen to have its keys."""
    declared = data.get("attributes") if isinstance(data, Mapping) and "data" in data else None
    return isinstance(declared, list | tuple) and all(isinstance(pair, list | tuple) for pair in declared)


def liac_to_table(data: Mapping[str, Any]) -> Table:
    rows, declarations = _rows(data), data["attributes"]
    builder = TableBuilder(len(rows), len(declarations))
    names = labels_for(name for name, _ in declarations)
    for position, (name, (_, declared)) in enumerate(zip(names, declarations, strict=True)):
        values = [row.get(position, 0) if isinstance(row, dict) else row[position] for row in rows]
        builder.add(*_read_column(name, declared, values), np.array(values, dtype=object))
    return builder.table(data.get("relation", "data"))


def restore_liac(data: Mapping[str, Any], before: Table, after: Table) -> dict[str, Any]:
    source, positions = _rows(data), old_positions(before, after)
    moved = {old: new for new, old in enumerate(positions) if old is not None}
    rows: list[Any] = [
        {moved[old]: value for old, value in row.items()}
        if isinstance(row, dict)
        else [0 if old is None else row[old] for old in positions]
        for row in source
    ]
    encoded = _holds_codes(source, before)
    for new, old in enumerate(positions):
        attribute, cells = after.attributes[new], after.cells[:, new]
        stale = cells != 0 if old is None else _stale(before, old, attribute, cells)
        gaps = np.isnan(cells)
        filled = np.flatnonzero(stale & ~gaps)
        change = Change(attribute, filled, cells[filled], np.flatnonzero(stale & gaps))
        as_codes = encoded and attribute.is_nominal
        values = change.fills.astype(int).tolist() if as_codes else change.objects()
        for row, value in [*zip(filled, values, strict=True), *((row, None) for row in change.blanked)]:
            rows[row][new] = value
    declarations = [
        data["attributes"][old] if old is not None and before.attributes[old] == a else _declare(a)
        for old, a in zip(positions, after.attributes, strict=True)
    ]
    return {**data, "attributes": declarations, "data": _coordinates(rows) if _is_coo(data) else rows}


def _is_coo(data: Mapping[str, Any]) -> bool:
    """COO is a tuple of three lists: values, rows and columns."""
    return isinstance(data["data"], tuple) and len(data["data"]) == 3


def _rows(data: Mapping[str, Any]) -> Sequence[Any]:
    rows, width = data["data"], len(data["attributes"])
    if _is_coo(data):
        sparse: list[dict[int, Any]] = [{} for _ in range(max(rows[1], default=-1) + 1)]
        for value, row, column in zip(*rows, strict=True):
            sparse[row][column] = value
        return sparse
    if not isinstance(rows, list | tuple | np.ndarray):
        raise ImputeError(f"the dictionary's data is a {type(rows).__name__}: make it a list of rows first")
    for number, row in enumerate(rows):
        if max(row, default=0) >= width if isinstance(row, dict) else len(row) != width:
            raise ImputeError(f"row {number} of the dictionary's data does not fit its {width} attributes")
    return rows  # type: ignore[return-value]


def _coordinates(rows: list[dict[int, Any]]) -> tuple[list[Any], ...]:
    entries = [(row[column], number, column) for number, row in enumerate(rows) for column in sorted(row)]
    return tuple([entry[part] for entry in entries] for part in range(3))


def _read_column(name: str, declared: Any, values: list[Any]) -> tuple[Attribute, Floats]:
    if not isinstance(declared, str):
        attribute = Attribute(name, Kind.NOMINAL, labels_for(declared))
    elif declared.upper() in _NUMERIC:
        try:
            return Attribute(name, integer=declared.upper() == "INTEGER"), np.array(values, dtype=np.float64)
        except (TypeError, ValueError) as error:
            raise ImputeError(
                f"column {name!r} is declared numeric, but holds something else: {error}"
            ) from None
    else:
        attribute = Attribute(
            name, Kind.STRING, labels_for(v for v in dict.fromkeys(values) if not is_gap(v))
        )
    # A nominal cell is its label, or its position: with encode_nominal, or if a sparse row omits it.
    codes: dict[Any, int] = {code: code for code in range(len(attribute.labels))}
    codes |= {value_of(label): code for code, label in enumerate(attribute.labels)}
    for value in dict.fromkeys(values):
        if value not in codes and not is_gap(value):
            raise ImputeError(
                f"column {name!r} holds {value!r}, which it does not declare: add it to the labels"
            )
    return attribute, np.array(list(map(codes.get, values)), dtype=np.float64)


def _holds_codes(rows: Sequence[Any], table: Table) -> bool:
    """Whether the dictionary was loaded with encode_nominal, going by its first nominal cell."""
    nominal = [position for position, attribute in enumerate(table.attributes) if attribute.is_nominal]
    for row in rows if nominal else ():
        for position in nominal:
            value = row.get(position) if isinstance(row, dict) else row[position]
            if not is_gap(value):
                return value not in map(value_of, table.attributes[position].labels)
    return False


def _stale(before: Table, old: int, attribute: Attribute, cells: Floats) -> Any:
    """The rows to write again: those whose cell changed, or all of them if the column's type did."""
    was = before.cells[:, old]
    return ((was != cells) | (before.attributes[old].kind is not attribute.kind)) & ~(
        np.isnan(was) & np.isnan(cells)
    )


def _declare(attribute: Attribute) -> tuple[str, Any]:
    if attribute.is_nominal:
        return value_of(attribute.name), list(map(value_of, attribute.labels))
    numeric = "INTEGER" if attribute.integer else "NUMERIC"
    return value_of(attribute.name), numeric if attribute.kind is Kind.NUMERIC else "STRING"

"""Plain Python data with names, to and from a Table: dictionaries, lists of records, structured arrays."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io.labels import labels_for, value_of
from weka_impute.io.values import (
    Change,
    TableBuilder,
    Values,
    as_objects,
    old_positions,
    read_values,
    write_values,
)
from weka_impute.table import Table


def is_records(data: Any) -> bool:
    if isinstance(data, list | tuple):
        return bool(data) and all(isinstance(row, Mapping) or hasattr(row, "_asdict") for row in data)
    return isinstance(data, Mapping) or (isinstance(data, np.ndarray) and data.dtype.names is not None)


def with_absent_keys(data: Any, names: Sequence[str], optional: str | None) -> Any:
    """Rows as dictionaries get a gap for a name that all lack, unless an unknown key may misspell it."""
    rows = data if isinstance(data, list | tuple) else [data]
    if not rows or not all(isinstance(row, Mapping) for row in rows) or _is_columns(data):
        return data
    keys = {str(key) for row in rows for key in row}
    absent = {value_of(name): None for name in names if name not in keys and name != optional}
    if not absent or not keys <= set(names):
        return data
    return [{**row, **absent} for row in rows] if rows is data else {**data, **absent}


def records_to_table(data: Any) -> Table:
    columns = _columns(data)
    if len(lengths := set(map(len, columns.values()))) > 1:
        raise ImputeError(
            f"a dictionary's columns must be of one length, not {min(lengths)} and {max(lengths)}"
        )
    builder = TableBuilder(max(lengths, default=0), len(columns))
    for name, values in zip(labels_for(columns), columns.values(), strict=True):
        builder.add(*read_values(name, values), values)
    return builder.table()


def restore_records(data: Any, before: Table, after: Table) -> Any:
    source = list(_columns(data).values())
    columns = {
        value_of(name): after.cells[:, new].astype(np.int64)
        if old is None
        else write_values(source[old], Change.between(before, after, old, new))
        for new, (name, old) in enumerate(zip(after.names, old_positions(before, after), strict=True))
    }
    if isinstance(data, np.ndarray):
        # Labels come as objects, since a fill may be longer than the field.
        kinds = {name: data.dtype[name].kind for name in data.dtype.names or ()}
        arrays = [c.astype(kinds[n]) if kinds.get(n) in ("S", "U") else c for n, c in columns.items()]
        return np.rec.fromarrays(
            arrays, np.dtype([(n, a.dtype) for n, a in zip(columns, arrays, strict=True)])
        ).view(type(data))
    if _is_columns(data):
        return {n: c if isinstance(data.get(n), np.ndarray) else c.tolist() for n, c in columns.items()}
    rows = [
        dict(zip(columns, row, strict=True))
        for row in zip(*(c.tolist() for c in columns.values()), strict=True)
    ]
    if isinstance(data, Mapping):
        return rows[0] if rows else {}
    as_tuples = all(tuple(columns) == getattr(row, "_fields", None) for row in data)
    return [type(old)(**new) for old, new in zip(data, rows, strict=True)] if as_tuples else rows


def _is_columns(data: Any) -> bool:
    """Whether it is a dictionary of columns rather than one row."""
    values = data.values() if isinstance(data, Mapping) else [None]
    return bool(values) and all(
        isinstance(v, list | tuple | range) or len(getattr(v, "shape", ())) == 1 or _is_arrow(v)
        for v in values
    )


def _is_arrow(column: Any) -> bool:
    return hasattr(column, "to_pylist")


def _values(column: Any) -> Values:
    if isinstance(column, np.ndarray):
        return column
    return as_objects(column.to_pylist() if _is_arrow(column) else list(column))


def _columns(data: Any) -> dict[Any, Values]:
    if isinstance(data, np.ndarray):
        return {name: data[name].ravel() for name in data.dtype.names or ()}
    if isinstance(data, Mapping) and all(isinstance(value, Mapping) for value in data.values()):
        raise ImputeError(
            "a dictionary must hold one row's cells, or a list for each column: try pandas.DataFrame(it)"
        )
    if _is_columns(data):
        return {name: _values(column) for name, column in data.items()}
    rows = [
        row if isinstance(row, Mapping) else row._asdict()
        for row in ([data] if isinstance(data, Mapping) else data)
    ]
    names = dict.fromkeys(name for row in rows for name in row)
    return {name: as_objects([row.get(name) for row in rows]) for name in names}

"""Turns whatever an imputer is given into a Table, and the result back into the same kind of thing."""

import os
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from weka_impute.bridge.instances import instances_to_table, is_instances, restore_instances
from weka_impute.errors import ImputeError
from weka_impute.io.containers.arrays import array_to_table, restore_array
from weka_impute.io.containers.liac import is_liac, liac_to_table, restore_liac
from weka_impute.io.containers.records import is_records, records_to_table, restore_records
from weka_impute.table import Attribute, Floats, Table

if TYPE_CHECKING:
    import pandas as pd

_SIGNS_OF_NAMES = {
    "columns",
    "column_names",
    "colnames",
    "coords",
    "schema",
    "__dataframe__",
    "__arrow_c_stream__",
}


class _Container(NamedTuple):
    read: Callable[[Any], Table]
    restore: Callable[[Any, Table, Table], Any]
    has_names: bool = True


def to_table(data: Any) -> Table:
    """A frame, array, list, dictionary or WEKA's Instances as a Table."""
    return _container(data).read(data)


def has_names(data: Any) -> bool:
    """Whether the columns are known by name, rather than by position alone."""
    return _container(data).has_names


def restore(data: Any, before: Table, after: Table) -> Any:
    """`data`, which was read as `before`, with the changes that made `after`.

    The changes are gaps filled, cells blanked, labels added or removed, and 0/1 columns added. A frame may
    also have its columns reordered or dropped.
    """
    return _container(data).restore(data, before, after)


def numbers_like(data: Any, table: Table, numbers: Floats) -> Any:
    """A number for each cell of `data`, read as `table`: as its kind of frame, an array, or else a Table."""
    if is_frame(data):
        return sys.modules["pandas"].DataFrame(numbers, index=data.index, columns=data.columns)
    if is_any_frame(data):
        build = type(data) if is_polars(data) else type(data).from_pydict
        return build(dict(zip(table.names, numbers.T, strict=True)))
    return (
        Table(numbers, tuple(map(Attribute, table.names)), relation=table.relation)
        if has_names(data)
        else numbers
    )


def to_frame(data: Any) -> "pd.DataFrame":
    """A Table, or anything else that an imputer takes, as a pandas frame. Weights and class are dropped.

    >>> to_frame([[1.5, "a"], [None, "b"]]).dtypes.astype(str).tolist()
    ['float64', 'category']
    """
    from weka_impute.io.containers.frames import table_to_frame

    return table_to_frame(to_table(data))


def is_frame(data: Any) -> bool:
    return _is_instance(data, "pandas", "DataFrame")


def is_any_frame(data: Any) -> bool:
    """Of pandas, Polars or Arrow."""
    return is_frame(data) or is_polars(data) or _is_arrow(data)


def is_polars(data: Any) -> bool:
    return _is_instance(data, "polars", "DataFrame")


def is_series(data: Any) -> bool:
    return _is_instance(data, "pandas", "Series")


def is_dask_frame(data: Any) -> bool:
    return _is_instance(data, "dask.dataframe", "DataFrame")


def _is_arrow(data: Any) -> bool:
    return _is_instance(data, "pyarrow", "Table") or _is_instance(data, "pyarrow", "RecordBatch")


def _is_instance(data: Any, module: str, name: str) -> bool:
    """Without importing the module: there can be no such object unless its owner has."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _container(data: Any) -> _Container:
    if isinstance(data, Table):
        return _Container(lambda table: table, lambda table, before, after: after)
    if is_frame(data):
        from weka_impute.io.containers.frames import frame_to_table, restore_frame

        return _Container(frame_to_table, restore_frame)
    if is_series(data):
        from weka_impute.io.containers.frames import frame_to_table, restore_series

        return _Container(
            lambda series: frame_to_table(series.to_frame()), restore_series, data.name is not None
        )
    if is_any_frame(data):
        from weka_impute.io import arrow_tables as arrow

        if is_polars(data):
            return _Container(arrow.polars_to_table, arrow.restore_polars)
        return _Container(arrow.arrow_to_table, arrow.restore_arrow)
    if is_instances(data):
        return _Container(instances_to_table, restore_instances)
    if is_liac(data):
        return _Container(liac_to_table, restore_liac)
    if is_records(data) and not hasattr(data, "toarray"):  # one kind of sparse matrix is a dictionary
        return _Container(records_to_table, restore_records)
    if not isinstance(data, np.ndarray):
        _refuse_unless_array_like(data)
    return _Container(array_to_table, restore_array, has_names=False)


def _refuse_unless_array_like(data: Any) -> None:
    if is_dask_frame(data):
        raise ImputeError(
            "only an imputer's fit and transform take a Dask frame: call compute() on it, or on a sample"
        )
    if isinstance(data, str | os.PathLike):
        raise ImputeError("expected a table, not text or a path: read a file with weka_impute.read(path)")
    if hasattr(data, "toarray"):
        raise ImputeError("sparse matrices are not supported: make it dense with toarray()")
    if _is_instance(data, "polars", "LazyFrame"):
        raise ImputeError("a LazyFrame has no rows yet: call collect() on it")
    if _SIGNS_OF_NAMES.intersection(dir(data)):
        raise ImputeError(
            f"a {type(data).__name__} would lose the names of its columns: convert it to a pandas or Polars "
            "frame, or to an Arrow table"
        )

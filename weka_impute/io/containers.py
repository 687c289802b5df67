"""Turns whatever an imputer is given into a Table, and the result back into the same kind of thing."""

import os
import sys
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from weka_impute.bridge.instances import instances_to_table, is_instances, restore_instances
from weka_impute.errors import ImputeError
from weka_impute.io.arrays import array_to_table, restore_array
from weka_impute.io.liac import liac_to_table, restore_liac
from weka_impute.table import Table


class _Container(NamedTuple):
    read: Callable[[Any], Table]
    restore: Callable[[Any, Table, Table], Any]
    has_names: bool = True


def to_table(data: Any) -> Table:
    """A Table, frame, array, list of rows, liac-arff dictionary or WEKA Instances as a Table."""
    return _container(data).read(data)


def has_names(data: Any) -> bool:
    """Whether the columns are known by name, rather than by position alone."""
    return _container(data).has_names


def restore(data: Any, before: Table, after: Table) -> Any:
    """`data`, which was read as `before`, with the changes that made `after`.

    The changes are gaps filled, cells blanked, labels added or removed, and 0/1 columns added.
    """
    return _container(data).restore(data, before, after)


def to_frame(data: Any) -> Any:
    """A Table, or anything else that an imputer takes, as a pandas frame. Weights and class are dropped.

    >>> to_frame([[1.5, "a"], [None, "b"]]).dtypes.astype(str).tolist()
    ['float64', 'category']
    """
    from weka_impute.io.frames import table_to_frame

    return table_to_frame(to_table(data))


def is_frame(data: Any) -> bool:
    return _is_instance(data, "pandas", "DataFrame")


def is_series(data: Any) -> bool:
    return _is_instance(data, "pandas", "Series")


def is_dask_frame(data: Any) -> bool:
    return _is_instance(data, "dask.dataframe", "DataFrame")


def _is_instance(data: Any, module: str, name: str) -> bool:
    """Without importing the module: there can be no such object unless its owner has."""
    return isinstance(data, getattr(sys.modules.get(module), name, ()))


def _container(data: Any) -> _Container:
    if isinstance(data, Table):
        return _Container(lambda table: table, lambda table, before, after: after)
    if is_frame(data):
        from weka_impute.io.frames import frame_to_table, restore_frame

        return _Container(frame_to_table, restore_frame)
    if is_instances(data):
        return _Container(instances_to_table, restore_instances)
    if is_dask_frame(data):
        raise ImputeError(
            "only an imputer's fit and transform take a Dask frame: call compute() on it, or on a sample"
        )
    if isinstance(data, str | os.PathLike):
        raise ImputeError("expected a table, not text or a path: read a file with weka_impute.read(path)")
    if hasattr(data, "toarray"):
        raise ImputeError("sparse matrices are not supported: make it dense with toarray()")
    if isinstance(data, Mapping):
        return _Container(liac_to_table, restore_liac)
    return _Container(array_to_table, restore_array, has_names=False)

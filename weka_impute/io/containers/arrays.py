"""NumPy arrays and lists of rows, to and from a Table."""

from contextlib import suppress
from functools import lru_cache
from numbers import Real
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.errors import ImputeError
from weka_impute.io.values import (
    EXACT_LIMIT,
    Change,
    TableBuilder,
    has_long_integers,
    is_number,
    old_positions,
    read_values,
    write_values,
)
from weka_impute.table import Attribute, Floats, Table

_BLOCK_CELLS = 1 << 15


def array_to_table(data: Any) -> Table:
    array = _as_array(data)
    if _is_plain_float(array):
        return Table(_by_column(array), _numeric_attributes(array.shape[1]))
    columns = TableBuilder(*array.shape)
    for position in range(array.shape[1]):
        columns.add(*read_values(f"x{position}", array[:, position]), array[:, position])
    return columns.table()


def restore_array(data: Any, before: Table, after: Table) -> NDArray[Any]:
    array = _as_array(data)
    if _is_plain_float(array) and array.itemsize <= 8 and all(map(is_number, after.attributes)):
        return after.cells.astype(array.dtype, copy=after.cells is before.cells)
    written = [
        after.cells[:, new].astype(np.uint8)
        if old is None
        else write_values(array[:, old], Change.between(before, after, old, new))
        for new, old in enumerate(old_positions(before, after))
    ]
    empty = np.ma.empty if isinstance(array, np.ma.MaskedArray) else np.empty
    result = empty(after.cells.shape, _common_dtype(written))
    for position, column in enumerate(written):
        result[:, position] = column
    return result


def _as_array(data: Any) -> NDArray[Any]:
    if isinstance(data, list | tuple):
        data = _from_rows(data)
    array = data if isinstance(data, np.ma.MaskedArray) else np.asarray(data)
    if array.ndim != 2:
        if array.ndim == 0:
            raise ImputeError(
                f"a {type(data).__name__} is not a table: give a Table, a frame, a dense NumPy array, "
                "a list of rows, a dictionary or WEKA's Instances"
            )
        raise ImputeError(
            f"a table has rows of equal length, but this has shape {array.shape}. Reshape your data: "
            "reshape(-1, 1) makes one column, and reshape(1, -1) one row"
        )
    if array.dtype.kind == "c":
        raise ImputeError("Complex data not supported: give the real and imaginary parts as columns")
    return array


def _from_rows(rows: Any) -> NDArray[Any]:
    """Floats if the rows hold only numbers that float64 can hold; otherwise the objects as they are."""
    if not rows:
        raise ImputeError("the list is empty: give at least one row")
    lengths = [len(row) for row in rows if isinstance(row, list | tuple)]
    if len(lengths) == len(rows) and len(set(lengths)) > 1:
        odd = next(at for at, length in enumerate(lengths) if length != lengths[0])
        raise ImputeError(
            f"a table has rows of equal length, but row 0 has {lengths[0]} cells and row {odd} has "
            f"{lengths[odd]}: write None for a gap"
        )
    objects = np.array(rows, dtype=object)
    types = set(map(type, objects.flat)) - {NoneType}
    if all(issubclass(found, Real) and found not in (bool, np.timedelta64) for found in types):
        with suppress(OverflowError):  # reading the column names such a number
            floats = objects.astype(np.float64)
            if all(isinstance(number, float) for number in objects[np.abs(floats) >= EXACT_LIMIT]):
                return floats
    return objects


def _is_plain_float(array: NDArray[Any]) -> bool:
    return array.dtype.kind == "f" and not isinstance(array, np.ma.MaskedArray)


@lru_cache(maxsize=8)
def _numeric_attributes(count: int) -> tuple[Attribute, ...]:
    return tuple(Attribute(f"x{position}") for position in range(count))


def _by_column(array: NDArray[Any]) -> Floats:
    """Float64 in column order. Copying blocks that fit the cache is several times as fast as one copy."""
    if array.flags.f_contiguous:
        return array.astype(np.float64, copy=False)
    cells = np.empty(array.shape, order="F")
    step = max(64, _BLOCK_CELLS // array.shape[1])
    for start in range(0, len(array), step):
        cells[start : start + step] = array[start : start + step]
    return cells


def _common_dtype(columns: list[NDArray[Any]]) -> np.dtype[Any]:
    """A dtype that holds every column's values as they are."""
    dtypes = {column.dtype for column in columns}
    if len(dtypes) == 1:
        return dtypes.pop()
    if all(dtype.kind in "fiu" for dtype in dtypes):
        common = np.result_type(*dtypes)
        if common.kind != "f" or not any(map(has_long_integers, columns)):
            return common
    return np.dtype(object)

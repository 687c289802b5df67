"""pandas frames, to and from a Table. This module is imported only once there is a frame."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd

from weka_impute.io import times
from weka_impute.io.labels import BOOLEANS, labels_for, value_of
from weka_impute.io.values import (
    Change,
    TableBuilder,
    Values,
    is_number,
    old_positions,
    read_values,
    write_values,
)
from weka_impute.table import Attribute, Floats, Kind, Source, Table


def frame_to_table(frame: Any) -> Table:
    names = labels_for(frame.columns.tolist())
    if _is_all_float64(frame):
        table = Table(frame.to_numpy(np.float64), tuple(map(Attribute, names)))
    else:
        table = _assemble(len(frame), names, [column for _, column in frame.items()])
    is_plain = isinstance(frame.index, pd.RangeIndex) and frame.index.name is None
    return table if is_plain else replace(table, index=_read_index(frame.index, names))


def restore_frame(frame: Any, before: Table, after: Table) -> Any:
    positions = old_positions(before, after)
    kept = [old for old in positions if old is not None]
    if None not in positions and _is_all_float64(frame) and all(map(is_number, after.attributes)):
        result = pd.DataFrame(after.cells, copy=after.cells is before.cells)
    else:
        source = [column for _, column in frame.items()]
        result = _join(
            [
                after.cells[:, new].astype(np.int64)
                if old is None
                else _write_column(source[old], Change.between(before, after, old, new))
                for new, old in enumerate(positions)
            ]
        )
    names = frame.columns if kept == sorted(kept) and len(kept) == frame.shape[1] else frame.columns[kept]
    for new, old in enumerate(positions):
        if old is None:
            names = names.insert(new, after.names[new])
    result.index, result.columns = frame.index.view(), names.view()
    # As pandas' own methods do, so that a subclass, `attrs` and flags carry over.
    return (result if type(frame) is pd.DataFrame else frame._constructor(result)).__finalize__(frame)


def restore_series(series: Any, before: Table, after: Table) -> Any:
    frame = restore_frame(series.to_frame(), before, after)
    return frame if frame.shape[1] > 1 else frame.iloc[:, 0].rename(series.name)


def table_to_frame(table: Table) -> Any:
    frame = _join([_new_column(table, position) for position in range(len(table.attributes))])
    frame.columns = [value_of(name) for name in table.names]
    return frame


def _assemble(rows: int, names: Sequence[str], columns: list[Any]) -> Table:
    builder = TableBuilder(rows, len(names))
    for name, column in zip(names, columns, strict=True):
        builder.add(*_read_column(name, _without_views(column)))
    return builder.table()


def _read_index(index: Any, taken: Sequence[str]) -> Table | None:
    """The levels that hold times or have a name, unless a column repeats them."""
    names, levels = [], []
    for level in map(index.get_level_values, range(index.nlevels)):
        is_time = level.dtype.kind in "Mm" or level.inferred_type in ("date", "datetime", "period")
        name = "index" if level.name is None else level.name
        if (is_time or level.name is not None) and str(name) not in taken:
            names.append(name)
            levels.append(pd.Series(level.to_timestamp() if isinstance(level, pd.PeriodIndex) else level))
    return replace(_assemble(len(index), labels_for(names), levels), source=Source()) if levels else None


def _is_all_float64(frame: Any) -> bool:
    return set(frame.dtypes.tolist()) == {np.dtype(np.float64)}


def _join(columns: list[Any]) -> Any:
    # A bare object array would be scanned for strings and dates, and change its dtype.
    kept = (pd.Series(np.asarray(c), dtype=object) if _holds_objects(c) else c for c in columns)
    return pd.DataFrame(dict(enumerate(kept)))


def _holds_objects(column: Any) -> bool:
    return getattr(column.dtype, "name", None) == "object"


def _is_text(dtype: Any) -> bool:
    return isinstance(dtype, pd.StringDtype) or (isinstance(dtype, pd.ArrowDtype) and dtype.kind == "U")


def _without_views(column: Any) -> Any:
    """pandas can do next to nothing with Arrow's views of text and bytes."""
    if (view := str(column.dtype)) not in ("string_view[pyarrow]", "binary_view[pyarrow]"):
        return column
    return _cast(column, f"large_{view[:6]}")


def _cast(column: Any, kind: Any) -> Any:
    import pyarrow as pa

    return pd.Series(pd.arrays.ArrowExtensionArray(pa.array(column).cast(kind)))


def _read_column(name: str, column: Any) -> tuple[Attribute, Floats, Values | None]:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        codes, distinct, ordered = column.array.codes, dtype.categories, bool(dtype.ordered)
        if distinct.dtype == object and b"?" in distinct:
            codes = np.where(codes == distinct.get_loc(b"?"), -1, codes)
    elif _is_text(dtype):
        (codes, distinct), ordered = pd.factorize(column.array, sort=True), False
    else:
        values = _unwrap(column)
        attribute, cells = read_values(name, values)
        if attribute.kind is Kind.DATE and _zone(dtype):
            attribute = times.date_attribute(name, cells, _zone(dtype))
        return attribute, cells, values
    attribute = Attribute(name, Kind.NOMINAL, labels_for(distinct.tolist()), ordered=ordered)
    return attribute, np.where(codes < 0, np.nan, codes), None


def _zone(dtype: Any) -> Any:
    return getattr(getattr(dtype, "pyarrow_dtype", dtype), "tz", None)


def _unwrap(column: Any) -> Values:
    """The column in NumPy's terms: nullable types become masked arrays, and zoned dates UTC."""
    dtype = column.dtype
    if isinstance(dtype, np.dtype):
        return column.to_numpy()
    if isinstance(dtype, pd.DatetimeTZDtype):
        return column.array.tz_convert(None).to_numpy()
    if isinstance(dtype, pd.ArrowDtype) and dtype.kind in "Mm":
        import pyarrow as pa

        return pa.array(column.array).to_numpy(zero_copy_only=False)
    if dtype.kind in "fiub" and hasattr(dtype, "numpy_dtype"):
        plain = column.array.to_numpy(dtype.numpy_dtype, na_value=dtype.numpy_dtype.type(0))
        return np.ma.MaskedArray(plain, column.array.isna())
    return column.to_numpy(object)


def _write_column(column: Any, change: Change) -> Any:
    dtype = column.dtype
    if change and (plain := _without_views(column)) is not column:
        return _cast(_write_column(plain, change), dtype.pyarrow_dtype).array
    if isinstance(dtype, pd.CategoricalDtype):
        return _write_categories(column.array, change)
    if not change:
        return column.array
    if _is_text(dtype):
        if column.isna().all():  # so the fills need not be text
            filled = change.objects()
            if len(filled) == len(column) and not all(isinstance(value, str) for value in filled):
                return _infer(filled)
        if change.attribute.is_quantity:
            return pd.array(write_values(column.to_numpy(object), change), dtype)
        return _write_texts(column.array, change)
    if len(change.blanked) and isinstance(dtype, np.dtype) and dtype.kind in "iub":
        # The nullable twin holds gaps, and keeps whole numbers whole.
        column = pd.Series(pd.array(column.to_numpy()))
    elif dtype.type is Decimal:
        change = replace(change, fills=np.round(change.fills, dtype.pyarrow_dtype.scale))
    values = _unwrap(column)
    written = write_values(values, change)
    return _wrap(written, column.dtype) if written.dtype == values.dtype else _infer(written)


def _wrap(values: Values, dtype: Any) -> Any:
    """Undo `_unwrap`."""
    if isinstance(dtype, np.dtype):
        return values
    if isinstance(dtype, pd.DatetimeTZDtype):
        return pd.array(values).tz_localize("UTC").tz_convert(dtype.tz)
    if isinstance(dtype, pd.ArrowDtype) and values.dtype.kind != "O":
        import pyarrow as pa

        return pd.arrays.ArrowExtensionArray(pa.array(values).cast(dtype.pyarrow_dtype))
    if isinstance(values, np.ma.MaskedArray):
        return dtype.construct_array_type()(values.data, np.ma.getmaskarray(values))
    with suppress(TypeError, ValueError, NotImplementedError):
        return pd.array(values, dtype)
    return values


def _infer(values: Values) -> Any:
    """A column whose dtype could not hold its fills gets the one that pandas would give it."""
    if isinstance(values, np.ma.MaskedArray):
        return pd.array(values.tolist()) if values.dtype.kind != "O" else np.array(values.tolist(), object)
    numbers = pd.api.types.infer_dtype(values) == "mixed-integer-float"
    return values if numbers else pd.Series(values, dtype=values.dtype).infer_objects().array


def _write_texts(texts: Any, change: Change) -> Any:
    labels = pd.array([str(label) for label in change.attribute.labels], texts.dtype)
    picks = np.arange(len(texts))
    picks[change.filled] = len(texts) + change.fills
    picks[change.blanked] = -1
    return type(texts)._concat_same_type([texts, labels]).take(picks, allow_fill=True)


def _write_categories(categorical: Any, change: Change) -> Any:
    attribute = change.attribute
    if attribute.is_quantity:  # a column of gaps alone, which was numeric at fit
        return _infer(write_values(np.asarray(categorical, dtype=object), change))
    old = labels_for(categorical.categories.tolist())
    if old != attribute.labels:
        known, kept = set(old), set(attribute.labels)
        added = [value_of(label) for label in attribute.labels if label not in known]
        categories = categorical.categories[np.array([label in kept for label in old], dtype=bool)]
        categorical = categorical.set_categories([*categories, *added] if added else categories)
    codes = categorical.codes.copy()
    codes[change.filled] = change.fills
    codes[change.blanked] = -1
    return pd.Categorical.from_codes(codes, dtype=categorical.dtype)


def _new_column(table: Table, position: int) -> Any:
    attribute, cells = table.attributes[position], table.cells[:, position]
    gaps = np.isnan(cells)
    if attribute.kind is Kind.DATE:
        moments = pd.array(times.time_values(cells, np.dtype("datetime64[us]")))
        return moments.tz_localize("UTC") if times.is_zoned(attribute) else moments
    if isinstance(attribute, times.Duration):
        return times.time_values(cells, np.dtype("timedelta64[us]"))
    if attribute.is_quantity:
        return _new_numbers(table, attribute, cells)
    if attribute.labels == BOOLEANS:
        return pd.arrays.BooleanArray(cells == 1, gaps)
    codes = np.where(gaps, -1, cells).astype(np.intp)
    if attribute.is_text:
        return pd.array(list(attribute.labels), "string").take(codes, allow_fill=True)
    return pd.Categorical.from_codes(codes, list(map(value_of, attribute.labels)), attribute.ordered)


def _new_numbers(table: Table, attribute: Attribute, cells: Floats) -> Any:
    gaps = np.isnan(cells)
    if not attribute.integer or not (gaps | (np.isfinite(cells) & (cells == np.round(cells)))).all():
        return cells
    exact = table.source.exact_text(attribute.name)
    if exact is None and not (np.abs(cells) >= 2**63).any():
        return pd.arrays.IntegerArray(np.where(gaps, 0, cells).astype(np.int64), gaps)
    numbers = [None if gap else int(cell) for gap, cell in zip(gaps, cells.tolist(), strict=True)]
    for row, text in zip(*exact or ((), ()), strict=True):
        numbers[row] = None if gaps[row] else int(Decimal(text))
    for dtype in ("Int64", "UInt64"):
        with suppress(OverflowError, TypeError):
            return pd.array(numbers, dtype)
    return np.array(numbers, dtype=object)

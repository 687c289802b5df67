"""One Arrow column to cells and back."""

import json
from decimal import Decimal
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import types

from weka_impute.errors import ImputeError
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io import sources
from weka_impute.io.dates import format_dates
from weka_impute.io.labels import BOOLEANS
from weka_impute.io.times import Duration, date_attribute, is_zoned
from weka_impute.io.values import FixedPoint
from weka_impute.table import DAY, Attribute, Floats, Ints, Kind, Mask, Table

_TICKS_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}


def whole(column: Any) -> Any:
    """A chunked column as one array. One of plain strings or bytes ends at 2 GB."""
    if column.nbytes >= 2**31 and column.type in (pa.string(), pa.binary()):
        column = column.cast(arrays.TEXT if column.type == pa.string() else pa.large_binary())
    return column.combine_chunks() if column.num_chunks else pa.nulls(0, column.type)


def _is_text(kind: Any) -> bool:
    return bool(types.is_string(kind) or types.is_large_string(kind) or types.is_string_view(kind))


def _is_clock(kind: Any) -> bool:
    """A duration or a time of day, which is read as a number of seconds."""
    return bool(types.is_duration(kind) or types.is_time(kind))


def _as_integers(array: Any) -> Any:
    return array.view(pa.int64() if array.type.bit_width == 64 else pa.int32()).cast(pa.int64())


def _split_ticks(array: Any) -> tuple[Ints, Ints]:
    """Dates as milliseconds, and the nanoseconds beyond them."""
    ticks = arrays.to_numpy(_as_integers(array), np.int64) * arrays.to_mask(array.is_valid())
    if types.is_date32(array.type):
        return ticks * DAY, np.zeros_like(ticks)
    per_second = _TICKS_PER_SECOND[getattr(array.type, "unit", "ms")]
    seconds, rest = np.divmod(ticks, per_second)
    milliseconds, beyond = np.divmod(rest * (10**9 // per_second), 10**6)
    return seconds * 1000 + milliseconds, beyond


def to_cells(name: str, array: Any) -> tuple[Attribute, Floats]:
    kind = array.type
    if types.is_boolean(kind):
        return Attribute(name, Kind.NOMINAL, BOOLEANS), arrays.to_floats(array)
    if types.is_integer(kind):
        return Attribute(name, integer=True), arrays.to_floats(array)
    if _is_clock(kind):
        attribute = Duration(name) if types.is_duration(kind) else Attribute(name)
        return attribute, arrays.to_floats(_as_integers(array)) / _TICKS_PER_SECOND[kind.unit]
    if types.is_floating(kind) or types.is_null(kind):
        return Attribute(name, inferred=types.is_null(kind)), arrays.to_floats(array)
    if types.is_decimal(kind):  # through text, which gives the nearest float
        values = arrays.to_floats(array.cast(arrays.TEXT))
        return FixedPoint(name, integer=kind.scale <= 0, scale=kind.scale), values
    if types.is_timestamp(kind) or types.is_date(kind):
        values = np.where(arrays.to_mask(array.is_null()), np.nan, _split_ticks(array)[0])
        return date_attribute(name, values, getattr(kind, "tz", None)), values
    if _is_text(kind) or types.is_dictionary(kind):
        encoded = array.cast(arrays.TEXT).dictionary_encode() if _is_text(kind) else array
        if not types.is_binary(encoded.type.value_type):
            labels = encoded.dictionary.cast(arrays.TEXT).to_pylist()
            prose = _is_text(kind) and arrays.is_free_text(encoded.dictionary, len(array) - array.null_count)
            ordered = bool(encoded.type.ordered)
            attribute = Attribute(name, Kind.STRING if prose else Kind.NOMINAL, labels, ordered=ordered)
            return attribute, arrays.to_floats(encoded.indices)
    return as_text(name, array)


def as_text(name: str, array: Any) -> tuple[Attribute, Floats]:
    """A column that is only passed through: an index, bytes, or a nested type, which becomes JSON."""
    kind = array.type
    if types.is_primitive(kind) or _is_text(kind):
        texts = array.cast(arrays.TEXT)
    else:
        items = array.to_pylist()
        texts = arrays.to_texts([_describe(item) for item in items])
    encoded = texts.dictionary_encode()
    values = np.where(arrays.to_mask(array.is_null()), np.nan, arrays.to_floats(encoded.indices))
    return Attribute(name, Kind.STRING, encoded.dictionary.to_pylist()), values


def _describe(item: Any) -> str:
    if isinstance(item, (list, dict)):
        return json.dumps(item, default=_describe, ensure_ascii=False)
    return item.hex() if isinstance(item, bytes) else str(item)


def exact_text(array: Any) -> tuple[Ints, list[str]] | None:
    if types.is_integer(array.type):
        rows = np.flatnonzero(np.abs(arrays.to_floats(array)) >= 2**53)
    elif types.is_decimal(array.type) and array.type.precision > 15:
        digits = pc.utf8_rtrim(array.cast(arrays.TEXT), "0")
        rows = np.flatnonzero(arrays.to_floats(pc.utf8_length(digits)) > 15)
    else:
        return None
    texts = [format(Decimal(text), "f") for text in arrays.take(array, rows).cast(arrays.TEXT).to_pylist()]
    return (rows, texts) if texts else None


def nanoseconds(array: Any) -> Ints | None:
    return _split_ticks(array)[1] if types.is_timestamp(array.type) else None


def from_table(table: Table, index: int, values: Floats) -> Any:
    """A column in the Arrow type that holds all of it."""
    attribute, gaps = table.attributes[index], np.isnan(values)
    if attribute.kind is Kind.DATE:
        beyond = sources.nanoseconds(table, index)
        zone = "UTC" if is_zoned(attribute) else None
        unit = "ns" if (beyond % 1000).any() else "us" if beyond.any() else "ms"
        days_only = unit == "ms" and not zone and not (values[~gaps] % DAY).any()
        return _dates(values, pa.date32() if days_only else pa.timestamp(unit, zone), beyond)
    if attribute.kind is Kind.NUMERIC:
        rows, texts = sources.exact_cells(table, index)
        if texts and (exact := _exact_numbers(values, rows, texts)) is not None:
            return exact
    return _plain(attribute, values)


def _plain(attribute: Attribute, values: Floats) -> Any:
    gaps, filled = np.isnan(values), np.where(np.isnan(values), 0, values)
    if attribute.kind is Kind.DATE:
        return _dates(values, pa.timestamp("ms"))
    if attribute.kind is Kind.NUMERIC:
        integers = attribute.integer and ((filled == np.rint(filled)) & (np.abs(filled) < 2**63)).all()
        return arrays.to_arrow(filled.astype(np.int64) if integers else values, gaps)
    labels = arrays.to_texts(attribute.labels).cast(pa.string())
    if attribute.is_nominal and attribute.labels and set(attribute.labels) <= set(BOOLEANS):
        return arrays.take_cells(labels.cast(pa.bool_()), values)
    if not attribute.is_nominal:
        return arrays.take_cells(labels, values)
    codes = arrays.to_arrow(filled.astype(np.int32), gaps)
    return pa.DictionaryArray.from_arrays(codes, labels, ordered=attribute.ordered)


def _exact_numbers(values: Floats, rows: Ints, texts: list[str]) -> Any | None:
    """The narrowest of int64, uint64 and decimal that holds every digit, if one does."""
    if np.isinf(values).any():
        return None
    spelled = arrays.to_arrow(values, np.isnan(values)).cast(arrays.TEXT)
    spelled = arrays.put(spelled, rows, arrays.to_texts(texts))
    numbers = [Decimal(text).as_tuple() for text in spelled.drop_null().unique().to_pylist()]
    scale = max(0, *(-int(number.exponent) for number in numbers))
    digits = scale + max(len(number.digits) + int(number.exponent) for number in numbers)
    if digits > 76:
        return None
    exact = spelled.cast(pa.decimal128(38, scale) if digits <= 38 else pa.decimal256(76, scale))
    for kind in () if scale else (pa.int64(), pa.uint64()):
        try:
            return exact.cast(kind)
        except pa.ArrowInvalid:
            continue
    return exact


def _dates(values: Floats, kind: Any, beyond: Ints | int = 0) -> Any:
    milliseconds = np.floor(np.nan_to_num(values)).astype(np.int64)
    if types.is_date32(kind):
        return arrays.to_arrow((milliseconds // DAY).astype(np.int32), np.isnan(values)).view(kind)
    per_second = _TICKS_PER_SECOND[getattr(kind, "unit", "ms")]
    seconds, rest = np.divmod(milliseconds, 1000)
    ticks = seconds * per_second + (rest * 10**6 + beyond) // (10**9 // per_second)
    return arrays.to_arrow(ticks, np.isnan(values)).view(kind)


def with_cells(array: Any, rows: Ints, attribute: Attribute, values: Floats) -> Any:
    """The column with other values in some rows, in its own type."""
    kind = array.type
    if types.is_null(kind):  # it has no type to keep
        cells = np.full(len(array), np.nan)
        cells[rows] = values
        return _plain(attribute, cells)
    try:
        if types.is_dictionary(kind):
            return _with_categories(array, rows, _convert(attribute, values, kind.value_type))
        if types.is_string_view(kind):
            return with_cells(array.cast(arrays.TEXT), rows, attribute, values).cast(kind)
        return arrays.put(array, rows, _convert(attribute, values, kind))
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError) as error:
        raise ImputeError(
            f"column {attribute.name!r} has the Arrow type {kind}, which cannot hold its fills ({error}): "
            "change its type or the output's format, or leave the column out with --ignore"
        ) from None


def _with_categories(array: Any, rows: Ints, items: Any) -> Any:
    """Categories keep their order, and new ones follow."""
    categories = pa.concat_arrays([array.dictionary, items.drop_null()]).unique()
    index_type = (
        array.type.index_type if len(categories) < 2 ** (array.type.index_type.bit_width - 1) else pa.int32()
    )
    codes = arrays.put(array.indices.cast(index_type), rows, pc.index_in(items, categories).cast(index_type))
    return pa.DictionaryArray.from_arrays(codes, categories, ordered=bool(array.type.ordered))


def _convert(attribute: Attribute, values: Floats, kind: Any) -> Any:
    """Cells as the nearest values of an Arrow type."""
    gaps = np.isnan(values)
    if gaps.all():
        return pa.nulls(len(values), kind)
    if not attribute.is_quantity:
        return arrays.take_cells(arrays.to_texts(attribute.labels), values).cast(kind)
    if attribute.kind is Kind.DATE and _is_text(kind):
        return _spelled(format_dates(np.nan_to_num(values), attribute.date_format or ""), gaps, kind)
    if attribute.kind is Kind.DATE:
        return _dates(values, kind)
    if _is_clock(kind):
        ticks = arrays.to_arrow(np.rint(values * _TICKS_PER_SECOND[kind.unit]), gaps)
        return ticks.cast(pa.int64() if kind.bit_width == 64 else pa.int32()).view(kind)
    if types.is_integer(kind):
        # The largest integers round up to a float that is out of their range.
        top = np.nextafter(2.0 ** (kind.bit_width - (not types.is_unsigned_integer(kind))), 0)
        whole_numbers = np.rint(np.where(values == np.nextafter(top, np.inf), top, values))
        return arrays.to_arrow(whole_numbers, gaps).cast(kind)
    if types.is_decimal(kind):
        return _spelled([f"{value:.{max(kind.scale, 0)}f}" for value in _decimals(values)], gaps, kind)
    return arrays.to_arrow(values, gaps).cast(kind)


def _spelled(texts: list[str], gaps: Mask, kind: Any) -> Any:
    return arrays.take_cells(arrays.to_texts(texts), np.where(gaps, np.nan, np.arange(len(texts)))).cast(kind)


def _decimals(values: Floats) -> list[Decimal]:
    return [Decimal(repr(value)) for value in np.nan_to_num(values).tolist()]

"""Columns of NumPy or Python values as a Table, and the same columns with some cells changed."""

import math
import sys
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date, timedelta
from decimal import Decimal
from numbers import Integral, Real
from types import NoneType
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.common.recoding import number_label
from weka_impute.errors import ImputeError
from weka_impute.io import times
from weka_impute.io.dates import format_dates
from weka_impute.io.labels import BOOLEANS, labels_for, value_of
from weka_impute.table import Attribute, Floats, Ints, Kind, Source, Table

Values = NDArray[Any]  # one column; a masked array's masked cells are gaps
EXACT_LIMIT = 2**53  # float64 holds every whole number below this


@dataclass(frozen=True)
class FixedPoint(Attribute):
    """A numeric column that came from decimals with so many places."""

    scale: int = 0


@dataclass(frozen=True, eq=False)
class Change:
    """What an imputer or injector did to one column."""

    attribute: Attribute  # as it is afterwards
    filled: Ints
    fills: Floats
    blanked: Ints

    @classmethod
    def between(cls, before: Table, after: Table, old: int, new: int) -> "Change":
        was_gap, is_gap = np.isnan(before.cells[:, old]), np.isnan(after.cells[:, new])
        filled, blanked = np.flatnonzero(was_gap > is_gap), np.flatnonzero(was_gap < is_gap)
        return cls(after.attributes[new], filled, after.cells[filled, new], blanked)

    def __bool__(self) -> bool:
        return bool(len(self.filled) or len(self.blanked))

    def objects(self, like: Any = None) -> Values:
        """The fills as Python values, of the same type as `like` where they can be."""
        attribute = self.attribute
        if not attribute.is_quantity:
            used, codes = np.unique(self.fills.astype(np.intp), return_inverse=True)
            values = [value_of(attribute.labels[code]) for code in used]
            if isinstance(like, bytes):
                values = [value.encode() if isinstance(value, str) else value for value in values]
            return as_objects(values)[codes]
        if attribute.kind is Kind.DATE and isinstance(like, str):  # dates held as text
            return as_objects(format_dates(self.fills, attribute.date_format or ""))
        if attribute.kind is Kind.DATE:
            return as_objects(times.date_values(self.fills, attribute, like))
        numbers = self.fills.tolist()
        if isinstance(attribute, times.Duration):
            return as_objects([timedelta(seconds=number) for number in numbers])
        if isinstance(like, str):  # numbers held as text
            return as_objects(list(map(number_label, numbers)))
        if isinstance(attribute, FixedPoint):
            exact = [Decimal(repr(number).removesuffix(".0")) for number in numbers]
            return as_objects([Decimal(f"{n:.{max(attribute.scale, _scale(n))}f}") for n in exact])
        return as_objects([int(n) if attribute.integer and n.is_integer() else n for n in numbers])


def read_values(name: str, values: Values) -> tuple[Attribute, Floats]:
    """The column's type and cells. The cells may share memory with `values`."""
    kind = values.dtype.kind
    if kind not in "fiubMm":
        try:
            return _read_objects(name, values.tolist())
        except OverflowError:
            raise ImputeError(
                f"column {name!r} has a number above 1e308, which no float holds: give the column as text"
            ) from None
    plain = np.ma.getdata(values)
    cells = times.time_cells(plain) if kind in "Mm" else plain.astype(np.float64, copy=False)
    if np.ma.is_masked(values):
        cells = np.where(np.ma.getmask(values), np.nan, cells)
    if kind in "Mm":
        return times.date_attribute(name, cells) if kind == "M" else times.Duration(name), cells
    if kind == "b":
        return Attribute(name, Kind.NOMINAL, BOOLEANS), cells
    return Attribute(name, integer=kind != "f"), cells


def _read_objects(name: str, values: list[Any]) -> tuple[Attribute, Floats]:
    types = set(map(type, values)) - {NoneType}
    if types in ({float}, {int}):
        return Attribute(name, integer=int in types, inferred=True), np.array(values, dtype=np.float64)
    try:
        distinct = [value for value in dict.fromkeys(values) if not is_gap(value)]
    except TypeError:
        # Lists and dictionaries cannot be labels, so they pass through as free text does.
        texts = [None if is_gap(value) else str(value) for value in values]
        attribute, cells = _read_objects(name, texts)
        return replace(attribute, kind=Kind.STRING), cells
    attribute, meanings = _interpret(name, distinct)
    if Decimal in types and set(map(type, distinct)) <= {Decimal, int} and distinct:
        # Of all cells, since 1.5 and 1.50 are one value.
        attribute = FixedPoint(name, scale=max(_scale(value) for value in values if type(value) is Decimal))
    cells = np.array(list(map(meanings.get, values)), dtype=np.float64)
    return replace(attribute, inferred=True), cells


def _interpret(name: str, distinct: list[Any]) -> tuple[Attribute, dict[Any, float]]:
    """The type that these values share, and the cell for each."""
    types = set(map(type, distinct))

    def all_are(*kinds: Any) -> bool:
        return bool(types) and all(issubclass(found, kinds) for found in types)

    if all_are(bool, np.bool_):
        return Attribute(name, Kind.NOMINAL, BOOLEANS), {False: 0, True: 1}
    if all_are(timedelta, np.timedelta64):
        spans = {span: np.timedelta64(span) if type(span) is timedelta else span for span in distinct}
        return times.Duration(name), {span: own / np.timedelta64(1, "s") for span, own in spans.items()}
    if all_are(Real, Decimal) and bool not in types:
        return Attribute(name, integer=all_are(Integral)), {number: float(number) for number in distinct}
    if all_are(date, np.datetime64):
        cells = {moment: times.date_cell(moment) for moment in distinct}
        zone = getattr(distinct[0], "tzinfo", None)
        return times.date_attribute(name, np.array(list(cells.values())), zone), cells
    labels = tuple(sorted(labels_for(distinct)))
    return Attribute(name, Kind.NOMINAL, labels), {value_of(label): code for code, label in enumerate(labels)}


def _scale(number: Decimal) -> int:
    return max(0, -int(number.as_tuple().exponent)) if number.is_finite() else 0


def is_gap(value: Any) -> bool:
    if isinstance(value, str | bytes):
        return value == b"?"  # as SciPy's ARFF reader leaves it
    if isinstance(value, float | np.floating | Decimal):
        return math.isnan(value)
    if isinstance(value, np.datetime64 | np.timedelta64 | complex):
        return bool(np.isnan(value))
    pandas = sys.modules.get("pandas")
    return (
        value is None or value is np.ma.masked or bool(pandas and (value is pandas.NA or value is pandas.NaT))
    )


def write_values(values: Values, change: Change) -> Values:
    """A changed copy of the column. Its dtype is kept, unless that cannot hold a fill or a new gap."""
    masked = isinstance(values, np.ma.MaskedArray)
    fills = _as_dtype(values.dtype, change, len(values))
    if fills is None or (len(change.blanked) and not masked and values.dtype.kind not in "fMmO"):
        values = _widened(values, change)
        fills = _as_dtype(values.dtype, change, len(values))
    if values.dtype.kind == "O":
        shown = (value for value in values if isinstance(value, bytes) or not is_gap(value))
        fills = change.objects(like := next(shown, None))
        if change.attribute.is_nominal and {type(like), *map(type, shown)} <= {int, float}:
            with suppress(TypeError, ValueError):  # labels among numbers go in as numbers
                numbers = fills.astype(np.float64).tolist()
                fills = as_objects([int(n) if type(like) is int and n % 1 == 0 else n for n in numbers])
    result = values.copy()
    if masked:
        result.soften_mask()  # type: ignore[attr-defined]
    result[change.filled] = fills
    if len(change.blanked):
        result[change.blanked] = np.ma.masked if masked else None
    return result


def _as_dtype(dtype: np.dtype[Any], change: Change, rows: int) -> Values | None:
    """The fills in this dtype, or None if it cannot hold them."""
    attribute, fills = change.attribute, change.fills
    if not len(fills):
        return np.empty(0, dtype)
    if isinstance(attribute, times.Duration) or attribute.kind is Kind.DATE:
        wanted = "M" if attribute.kind is Kind.DATE else "m"
        return times.time_values(fills, dtype) if dtype.kind == wanted else None
    if not attribute.is_quantity:
        if dtype.kind == "b" and attribute.labels == BOOLEANS:
            return fills.astype(dtype)
        numbers = _labels_as_numbers(change, len(fills) < rows) if dtype.kind in "fiu" else None
        if numbers is None:
            return None
        fills = numbers
    if dtype.kind in "iu":
        return _as_integers(dtype, fills)
    return fills.astype(dtype) if dtype.kind == "f" else None


def _labels_as_numbers(change: Change, among_numbers: bool) -> Floats | None:
    """Labels go into a numeric column as numbers if they were numbers, or its other labels are."""
    labels = change.objects()
    types = set(map(type, labels))
    if types <= {int, float} or (among_numbers and bool not in types):
        with suppress(TypeError, ValueError):
            return labels.astype(np.float64)
    return None


def _as_integers(dtype: np.dtype[Any], fills: Floats) -> Values | None:
    limits = np.iinfo(dtype)
    if not ((fills == np.round(fills)) & (fills >= limits.min) & (fills <= float(limits.max))).all():
        return None
    # As a float, the largest int64 is one too large.
    top = fills == float(limits.max)
    whole = np.where(top, 0, fills).astype(dtype)
    whole[top] = limits.max
    return whole


def _widened(values: Values, change: Change) -> Values:
    """Floats where they hold every value exactly; otherwise objects."""
    floats = np.dtype(np.float64)
    if (
        values.dtype.kind in "iu"
        and not has_long_integers(values)
        and _as_dtype(floats, change, len(values)) is not None
    ):
        return values.astype(floats)
    return values.astype(object, copy=False)


def has_long_integers(values: Values) -> bool:
    """Whether float64 may round a number of this integer array."""
    return values.dtype.kind in "iu" and bool((np.abs(values.astype(np.float64)) >= EXACT_LIMIT).any())


def as_objects(items: list[Any]) -> Values:
    # np.array would unpack tuples.
    return np.fromiter(items, dtype=object, count=len(items))


def old_positions(before: Table, after: Table) -> list[int | None]:
    """For each column of `after`, its position in `before`, or None if it was added."""
    positions = {name: position for position, name in enumerate(before.names)}
    return [positions.get(name) for name in after.names]


def is_number(attribute: Attribute) -> bool:
    return attribute.kind is Kind.NUMERIC and not isinstance(attribute, times.Duration)


@dataclass(frozen=True, eq=False)
class ExactNumbers(Source):
    """A table's `source`: the columns whose numbers float64 may have rounded."""

    columns: dict[str, Values]

    def exact_text(self, name: str) -> tuple[Ints, list[str]] | None:
        """The rows of this column that lost digits, and their numbers in full."""
        values = self.columns[name].tolist() if name in self.columns else []
        lost = {row: str(value) for row, value in enumerate(values) if _loses_digits(value)}
        return (np.array(list(lost)), list(lost.values())) if lost else None


def _loses_digits(value: Any) -> bool:
    if isinstance(value, Decimal):
        return not is_gap(value) and Decimal(repr(float(value))) != value
    return isinstance(value, Integral) and abs(int(value)) >= EXACT_LIMIT


class TableBuilder:
    """Makes a Table column by column."""

    def __init__(self, rows: int, columns: int) -> None:
        self._cells = np.empty((rows, columns), order="F")
        self._attributes: list[Attribute] = []
        self._exact: dict[str, Values] = {}

    def add(self, attribute: Attribute, cells: Floats, values: Values | None = None) -> None:
        """Append a column; `values` are those that the cells were made from."""
        self._cells[:, len(self._attributes)] = cells
        self._attributes.append(attribute)
        if (
            values is not None
            and is_number(attribute)
            and (values.dtype == object or has_long_integers(values))
        ):
            self._exact[attribute.name] = values

    def table(self, relation: str = "data") -> Table:
        source = ExactNumbers(self._exact) if self._exact else Source()
        return Table(self._cells, tuple(self._attributes), relation=relation, source=source)

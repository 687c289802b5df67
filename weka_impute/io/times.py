"""Dates as milliseconds since 1970 and durations as seconds, from and to NumPy's and Python's types."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.io.dates import iso_pattern
from weka_impute.table import Attribute, Floats, Kind

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_YEAR_FIRST = re.compile(r"(\d{4})(?:-?Q([1-4])|[-/](\d\d)(?:[-/](\d\d)([ T]\d.*)?)?)")


class Duration(Attribute):
    """A numeric column of seconds that came from time spans."""


def date_attribute(name: str, cells: Floats, zoned: bool = False) -> Attribute:
    """A date column with the shortest format that shows all of its cells."""
    return Attribute(name, Kind.DATE, date_format=iso_pattern(cells, zoned))


def is_zoned(attribute: Attribute) -> bool:
    return (attribute.date_format or "").endswith(("X", "Z", "z"))


def time_cells(values: NDArray[Any]) -> Floats:
    """The cells of a datetime64 or timedelta64 array."""
    if values.dtype.kind == "m":
        return values / np.timedelta64(1, "s")
    whole = values.astype("datetime64[ms]")
    return whole.view(np.int64) + (values - whole) / np.timedelta64(1, "ms")


def time_values(cells: Floats, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Cells as a datetime64 or timedelta64 array."""
    if dtype.kind == "m":
        return np.round(cells * (np.timedelta64(1, "s") / np.array(1, dtype))).astype(dtype)
    # Below a microsecond, float64 holds only rounding noise for today's dates.
    whole = np.floor(cells)
    fraction = np.round((cells - whole) * 1000).astype("timedelta64[us]")
    return (whole.astype("datetime64[ms]") + fraction).astype(dtype)


def date_cell(value: date | np.datetime64) -> float:
    if isinstance(value, np.datetime64):
        return float(time_cells(np.array([value]))[0])
    moment = value if isinstance(value, datetime) else datetime(value.year, value.month, value.day)
    return ((moment if moment.tzinfo else moment.replace(tzinfo=UTC)) - _EPOCH) / timedelta(milliseconds=1)


def text_dates(labels: Sequence[str]) -> Floats | None:
    """The cells of labels that are all dates, months or quarters with the year first, which is unambiguous.

    >>> text_dates(["1970-01-01 00:01", "1970-01", "1970Q1"]).tolist(), text_dates(["1970-13"])
    ([60000.0, 0.0, 0.0], None)
    """
    cells = []
    for label in labels:
        if not (found := _YEAR_FIRST.fullmatch(label)):
            return None
        year, quarter, month, day, clock = found.groups()
        text = f"{year}-{month or 3 * int(quarter) - 2:0>2}-{day or '01'}{clock or ''}"
        try:
            cells.append(date_cell(datetime.fromisoformat(text)))
        except ValueError:
            return None
    return np.array(cells) if cells else None


def date_values(cells: Floats, attribute: Attribute, like: Any) -> list[Any]:
    """Cells as objects of the same type and time zone as `like`, an observed value or None."""
    if isinstance(like, np.datetime64):
        return list(time_values(cells, like.dtype))
    moments = time_values(cells, np.dtype("datetime64[us]")).tolist()
    if isinstance(like, date) and not isinstance(like, datetime):
        return [moment.date() for moment in moments]
    zone = getattr(like, "tzinfo", UTC if is_zoned(attribute) else None)
    return [moment.replace(tzinfo=UTC).astimezone(zone) for moment in moments] if zone else moments

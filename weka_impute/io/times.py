"""Dates as milliseconds since 1970 and durations as seconds, from and to NumPy's and Python's types."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, date, datetime, timedelta
from typing import Any
from zoneinfo import ZoneInfo

import numpy as np
from numpy.typing import NDArray

from weka_impute.io.dates import MONTHS, iso_pattern
from weka_impute.table import DAY, Attribute, Floats, Kind

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MONTHS = [month[:3].lower() for month in MONTHS]
_YEAR, _DAY, _QUARTER = r"(?P<y>\d{4})", r"(?P<d>\d\d?)", r"q(?P<q>[1-4])"
_MONTH = rf"(?P<m>\d\d?|(?:{'|'.join(_MONTHS)})[a-z]*)"
_CLOCK = r"(?:[ T](?P<h>\d\d?)(?P<rest>:.*))?"
_END = r"(?:/\d{4}-\d\d-\d\d)?"  # pandas writes a week as its first and last day
_TEXT_DATES = {
    "ymd": rf"(?i){_YEAR}(?:[- ]?{_QUARTER}|[- ]?w(?P<w>\d\d?)|[-/ m]{_MONTH}(?:[-/ ]{_DAY}{_CLOCK}{_END})?)",
    "dmy": rf"(?i){_DAY}[-/. ]{_MONTH}[-/. ]{_YEAR}{_CLOCK}",
    "mdy": rf"(?i)(?:{_QUARTER}|{_MONTH}(?:[-/. ]{_DAY},?)?)[-/. ]{_YEAR}{_CLOCK}",
}


class Duration(Attribute):
    """A numeric column of seconds that came from time spans."""


@dataclass(frozen=True)
class Zoned(Attribute):
    """A date column from a container that names its time zone."""

    zone: str = "UTC"


def date_attribute(name: str, cells: Floats, zone: Any = None) -> Attribute:
    """A date column with the shortest format that shows all of its cells."""
    attribute = Attribute(name, Kind.DATE, date_format=iso_pattern(cells, zone is not None))
    return attribute if zone is None or "/" not in str(zone) else Zoned(**vars(attribute), zone=str(zone))


def is_zoned(attribute: Attribute) -> bool:
    return (attribute.date_format or "").endswith(("X", "Z", "z"))


def clock_shifts(attribute: Attribute, start: float, days: int) -> Floats | None:
    """For each day from `start` on, how much later that time of day comes in the column's zone, if known."""
    try:
        first = (_EPOCH + timedelta(milliseconds=start)).astimezone(ZoneInfo(getattr(attribute, "zone", "")))
        moments = [first + timedelta(days=day) for day in range(days)]  # by the clock on the wall
    except (KeyError, ValueError, OverflowError, OSError):
        return None
    return (
        np.array([moment.timestamp() - first.timestamp() for moment in moments]) * 1000
        - np.arange(days) * DAY
    )


def are_packed_dates(numbers: Floats) -> bool:
    """Whether the numbers are dates such as 20240706, but for a few codes such as 0 or 99999999."""
    sample = numbers[:: len(numbers) // 1000 + 1]
    sample = sample[~np.isnan(sample)]
    if not (sample >= 18_000_101).any():
        return False
    distinct = np.unique(sample)
    valid = ~np.isnan(unpack_dates(distinct))
    return bool(valid.sum() >= 2 and (~valid).sum() <= min(2, len(distinct) // 10))


def unpack_dates(numbers: Floats) -> Floats:
    """
    >>> unpack_dates(np.array([19700102.0, 19700230.0])).tolist()
    [86400000.0, nan]
    """
    inside = np.where((numbers > 18_000_000) & (numbers < 22_000_000), numbers, 0).astype(np.int64)
    months = ((inside // 10_000 - 1970) * 12 + inside // 100 % 100 - 1).astype("datetime64[M]")
    cells = time_cells(months) + (inside % 100 - 1) * DAY
    return np.where((pack_dates(cells) == numbers) & (inside > 0), cells, np.nan)


def pack_dates(cells: Floats) -> Floats:
    days = cells.astype("datetime64[ms]").astype("datetime64[D]")
    months = days.astype("datetime64[M]")
    years, month = np.divmod(months.view(np.int64), 12)
    return (years + 1970) * 10_000 + (month + 1) * 100 + (days - months) / np.timedelta64(1, "D") + 1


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


def text_dates(labels: Sequence[str], order: str) -> Floats | None:
    """The cells of labels that are all days, weeks, months or quarters, with their parts in this order.

    >>> text_dates(["1970-01-01 00:01", "1970-01", "1970Q1"], "ymd").tolist()
    [60000.0, 0.0, 0.0]
    >>> text_dates(["1/2/1970 0:00"], "mdy").tolist(), text_dates(["1/13/1970"], "dmy")
    ([86400000.0], None)
    """
    cells, pattern = [], re.compile(_TEXT_DATES[order])
    for label in labels:
        if not (found := pattern.fullmatch(label)):
            return None
        try:
            cells.append(date_cell(datetime.fromisoformat(_iso_text(found.groupdict()))))
        except ValueError:
            return None
    return np.array(cells) if cells else None


def _iso_text(part: dict[str, Any]) -> str:
    if part.get("w"):
        return f"{part['y']}-W{part['w']:0>2}-1"
    month = part["m"] or str(3 * int(part["q"]) - 2)
    month = month if month.isdecimal() else _MONTHS.index(month[:3].lower()) + 1
    clock = f"T{part['h']:0>2}{part['rest']}" if part["h"] else ""
    return f"{part['y']}-{month:0>2}-{part['d'] or 1:0>2}{clock}"


def text_date_order(labels: Sequence[str]) -> str | None:
    """The one order of day, month and year in which all the labels are dates."""
    orders = [order for order in _TEXT_DATES if text_dates(labels, order) is not None]
    return orders[0] if len(orders) == 1 else None


def date_values(cells: Floats, attribute: Attribute, like: Any) -> list[Any]:
    """Cells as objects of the same type and time zone as `like`, an observed value or None."""
    if isinstance(like, np.datetime64):
        return list(time_values(cells, like.dtype))
    moments = time_values(cells, np.dtype("datetime64[us]")).tolist()
    if isinstance(like, date) and not isinstance(like, datetime):
        return [moment.date() for moment in moments]
    zone = getattr(like, "tzinfo", UTC if is_zoned(attribute) else None)
    return [moment.replace(tzinfo=UTC).astimezone(zone) for moment in moments] if zone else moments

"""Dates to text, with English names and in UTC."""

from collections.abc import Iterable

import numpy as np

from weka_impute.io.dates.calendar import calendar_date
from weka_impute.io.dates.patterns import NAMES, Part, parts_of
from weka_impute.io.spans import Positions, Spans
from weka_impute.table import DAY, Floats


def format_dates(millis: Iterable[float], pattern: str) -> list[str]:
    """The texts of finite dates.

    >>> format_dates([86_400_000], "EEE, d MMM yyyy hh:mm a")
    ['Fri, 2 Jan 1970 12:00 AM']
    """
    return format_spans(np.fromiter(millis, np.float64), pattern).texts()


def format_spans(millis: Floats, pattern: str) -> Spans:
    whole = np.round(millis).astype(np.intp)
    if len(whole) and parts_of(pattern) is None:
        from weka_impute.bridge import dates

        return Spans.of(dates.format_dates(whole.tolist(), pattern))
    return spell_fields(date_fields(whole), pattern)


def date_fields(millis: Positions, julian_past: bool = True) -> dict[str, Positions]:
    """The value of each pattern letter."""
    days, time = np.divmod(millis, DAY)
    hour = time // 3_600_000
    fields = dict(zip("yMd", calendar_date(days, julian_past), strict=True))
    fields |= {"H": hour, "k": (hour - 1) % 24 + 1, "K": hour % 12, "h": (hour - 1) % 12 + 1, "a": hour // 12}
    return fields | {"m": time // 60_000 % 60, "s": time // 1000 % 60, "S": time % 1000, "E": days % 7}


def spell_fields(fields: dict[str, Positions], pattern: str) -> Spans:
    if not (count := len(fields["y"])):
        return Spans.of([])
    return Spans.beside(*(_spell_part(part, fields, count) for part in parts_of(pattern) or ()))


def _spell_part(part: Part, fields: dict[str, Positions], count: int) -> Spans:
    if part.letter not in fields:
        return Spans.repeated({"z": "UTC", "Z": "+0000", "X": "Z"}.get(part.letter, part.literal), count)
    values = fields[part.letter]
    if not part.is_number:
        names = (name if part.width > 3 else name[:3] for name in NAMES[part.letter])
        return Spans.of(names).take(values - (part.letter == "M"))
    if part.letter == "y" and part.width == 2:
        values = values % 100
    if np.ptp(values) < 1000:  # a short range needs no sorting
        numbers, values = np.arange(values.min(), values.max() + 1), values - values.min()
    else:
        numbers, values = np.unique(values, return_inverse=True)
    return Spans.of(f"{number:0{part.width}}" for number in numbers.tolist()).take(values)

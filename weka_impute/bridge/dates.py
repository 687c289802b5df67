"""Java's own date formatter, for the patterns that Python has no counterpart of."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from weka_impute.bridge.jvm import java_class, java_setup
from weka_impute.table import Floats


def parse_dates(texts: Iterable[str], pattern: str) -> Floats:
    """Milliseconds since 1970, and NaN for each text that does not fit the pattern."""
    formatter, position = date_formatter(pattern), java_class("java.text.ParsePosition")
    dates = (formatter.parse(text, position(0)) for text in texts)
    return np.array([np.nan if date is None else date.getTime() for date in dates], dtype=np.float64)


def format_dates(millis: Iterable[float], pattern: str) -> list[str]:
    formatter, date = date_formatter(pattern), java_class("java.util.Date")
    return [str(formatter.format(date(int(instant)))) for instant in millis]


def date_formatter(pattern: str) -> Any:
    """Strict, in English and in UTC, whatever the JVM's defaults."""
    with java_setup(f"{pattern!r} is not a Java date pattern"):
        formatter = java_class("java.text.SimpleDateFormat")(pattern, java_class("java.util.Locale").US)
    formatter.setTimeZone(java_class("java.util.TimeZone").getTimeZone("UTC"))
    formatter.setLenient(False)
    return formatter

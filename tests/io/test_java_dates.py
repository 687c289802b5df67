"""Dates are read and written as Java's own formatter does."""

import numpy as np
import pytest

from weka_impute.bridge import dates as java
from weka_impute.errors import ImputeError
from weka_impute.io.dates import format_dates, iso_pattern, parse_dates

PATTERNS = [
    "yyyy-MM-dd'T'HH:mm:ss.SSSXXX",
    "EEE, d MMM yyyy hh:mm a",
    "EEEE d MMMM y G",
    "EEEE d MMMM y K:m:s.S a z",
    "yyyyMMddkkmmssZ",
    "M/d/yy",
    "yyyy'年'M'月' ''H",
    "HH:mm X",
    "yyyy-DDD",
]


@pytest.mark.parametrize("pattern", PATTERNS)
def test_formatting_and_parsing_agree_with_java(pattern):
    millis = np.random.default_rng(0).integers(-6 * 10**13, 10**14, 300).astype(float)
    millis = np.append(millis, -12_219_292_800_000 + 86_400_000 * np.arange(-2, 2))  # the calendar reform
    texts = format_dates(millis, pattern)
    assert texts == java.format_dates(millis, pattern)
    np.testing.assert_array_equal(parse_dates(texts, pattern), java.parse_dates(texts, pattern))


@pytest.mark.parametrize(
    ("pattern", "texts"),
    [
        (
            "yyyy-MM-dd",
            "2021-02-29|1900-02-29|1500-02-29|1582-10-10|2020-13-01|2020-1-2| 2020- 1-02|0-1-1|2020-01|",
        ),
        ("yyyy-MM-dd", "2020-01-02T00:00:00Z|20-01-02|x|2020-04-31"),
        ("d MMM yy", "1 jan 05|1 JUNE 1999|1 Ju 05|31 May 5"),
        ("EEE yyyy-MM-dd", "Thu 1970-01-01|Fri 1970-01-01"),
        ("h:mm a", "12:00 AM|12:00 pm|0:00 AM|13:00 PM|1:60 AM|1:00"),
        (
            "HH:mm z",
            "24:00 UTC|01:00 GMT|01:00 GMT+5:30|01:00 -0800|01:00 EST|01:00 +2400|01:00 +01:00|01:00 QQ",
        ),
        ("HH:mmXXX", "01:00Z|01:00-03:30|01:00+0330|01:00"),
    ],
)
def test_odd_and_impossible_dates_are_judged_as_by_java(pattern, texts):
    texts = texts.split("|")
    np.testing.assert_array_equal(parse_dates(texts, pattern), java.parse_dates(texts, pattern))


def test_a_time_that_the_pattern_would_drop_is_refused():
    assert np.isnan(parse_dates(["2020-01-02 13:00"], "yyyy-MM-dd")).all()


@pytest.mark.parametrize("pattern", ["yyyy-MM-ddTHH", "yyyy'T", "HHXXXX"])
def test_a_bad_pattern_is_named(pattern):
    with pytest.raises(ImputeError, match="is not a Java date pattern"):
        parse_dates(["2020"], pattern)


@pytest.mark.parametrize(("millis", "text"), [(0, "01"), (1000, "01T00:00:01"), (1, "01T00:00:00.001")])
def test_the_chosen_pattern_is_just_long_enough(millis, text):
    assert format_dates([millis], iso_pattern(np.array([millis, np.nan]))) == [f"1970-01-{text}"]

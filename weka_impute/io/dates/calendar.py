"""Days since 1970 in Java's calendar, in which those before October 1582 are Julian."""

import numpy as np

from weka_impute.io.spans import Positions

_FIRST_GREGORIAN_DAY = -141_427


def day_number(year: Positions, month: Positions, day: Positions) -> Positions:
    """Days since 1970. Years are counted from March, which puts the leap day last."""
    early = month < 3
    year, month = year - early, month - 3 + 12 * early
    julian = 365 * year + year // 4 + (153 * month + 2) // 5 + day - 719_471
    gregorian = julian - year // 100 + year // 400 + 2
    return np.where(gregorian >= _FIRST_GREGORIAN_DAY, gregorian, julian)


def calendar_date(days: Positions, julian_past: bool = True) -> tuple[Positions, Positions, Positions]:
    """Year, month and day. Without `julian_past` all days are Gregorian, as in ISO 8601."""
    is_gregorian = (days >= _FIRST_GREGORIAN_DAY) | (not julian_past)
    centuries = (4 * (days + 719_468) + 3) // 146_097
    julian = days + 719_470 + is_gregorian * (centuries - centuries // 4 - 2)
    year = (4 * julian + 3) // 1461
    in_year = julian - 1461 * year // 4
    month = (5 * in_year + 2) // 153
    early = month > 9
    return year + early, month + 3 - 12 * early, in_year - (153 * month + 2) // 5 + 1

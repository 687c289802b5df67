"""Reads a column as dates, if it is one."""

import re

import numpy as np

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.delimited import dates
from weka_impute.io.delimited.cells import Cells
from weka_impute.io.delimited.dates import Dates
from weka_impute.io.delimited.evidence import Habits, Typed, Undecided, some, stray
from weka_impute.table import Attribute, Floats, Ints, Kind


def as_dates(cells: Cells, rows: Ints, texts: arrays.Texts, habits: Habits, out: Floats) -> Typed | None:
    wishes = cells.wishes
    fitted_format = wishes.like.date_format if wishes.like else None
    if not len(rows):
        return Typed(Attribute(cells.name, Kind.DATE, date_format=fitted_format, inferred=not wishes.type))
    if not wishes.kind and not some(texts, dates.looks_like_date):
        return None
    found = dates.read_iso(texts)
    codes: Ints = np.arange(len(rows))
    if found is None:
        texts, codes = arrays.distinct(texts)
        readings = dates.readings(texts, compact=bool(wishes.kind))
        if not wishes.kind and not _mostly_dates(readings, texts, codes):
            return None
        found = _choose_order(cells, rows, codes, readings, habits)
    out[rows] = found.values[codes]
    nanoseconds = None
    if found.nanoseconds.any():
        nanoseconds = np.zeros(len(out), np.int64)
        nanoseconds[rows] = found.nanoseconds[codes]
    attribute = Attribute(
        cells.name, Kind.DATE, date_format=found.style.java_pattern, inferred=not wishes.type
    )
    return Typed(attribute, found.style, nanoseconds)


def _mostly_dates(readings: dict[str, Dates], texts: arrays.Texts, codes: Ints) -> bool:
    """Codes such as 12-34-56 are sometimes dates by chance; those with a year in full are not."""
    valid = np.any([reading.valid for reading in readings.values()] or [np.zeros(len(texts), bool)], axis=0)
    share = (valid & arrays.matches(texts, r"\d{4}|[A-Za-z]{3}"))[codes].mean()
    return bool(share > 0.5 or valid[codes].mean() > 0.95)


def _choose_order(cells: Cells, rows: Ints, codes: Ints, readings: dict[str, Dates], habits: Habits) -> Dates:
    possible = {order: reading for order, reading in readings.items() if reading.valid.all()}
    # The option speaks of dates such as 01/02/03, not of 2024-01-31 or 31 Jan 2024 in another column.
    numeric = [o for o, r in readings.items() if not re.search("MMM|^yyyy", r.style.pattern)]
    if habits.order_given and (numeric or habits.order_given in possible):
        readings = {order: reading for order, reading in readings.items() if order == habits.order_given}
        possible = {order: reading for order, reading in possible.items() if order in readings}
    elif "ymd" in possible and len(possible) > 1 and not re.match("yy-MM-", possible["ymd"].style.pattern):
        del possible["ymd"]  # nobody means 2031 by 31/01/24 or 31-Jan-24
    if not possible:
        best = max((reading.valid[codes] for reading in readings.values()), key=np.sum, default=np.zeros(1))
        order = f" in --date-order {habits.order_given}" if habits.order_given and numeric else ""
        raise stray(cells, rows[best.argmin()], f"a date{order}")
    like = cells.wishes.like
    fitted = {dates.order_of(like.date_format or "")} if like else set()
    for known in (set(possible), fitted, habits.date_orders):
        if len(orders := known & set(possible)) == 1:
            return possible[orders.pop()]
    first, second, *_ = possible.values()
    at = int((first.values != second.values)[codes].argmax())
    flags = " or ".join(f"--date-order {order}" for order in possible)
    raise Undecided(
        f"{cells.quote(rows[at])} does not show which number is the day and which the month: give {flags}"
    )

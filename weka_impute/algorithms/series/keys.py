"""The columns that place a row in time and in a group."""

import re
from dataclasses import dataclass
from itertools import compress
from typing import NamedTuple

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io.dates import MONTHS
from weka_impute.learners.repeats import row_hashes
from weka_impute.table import DAY, Attribute, Floats, Ints, Kind, Table

Names = tuple[str, ...]

# The parts of a date that a table may keep in columns of their own: the highest value, and the length of one.
DATE_PARTS = {
    "year": (9999, 0),
    "quarter": (4, 0),
    "month": (12, 0),
    "week": (53, 7 * DAY),
    "day": (366, DAY),
    "hour": (24, 3_600_000),
    "minute": (59, 60_000),
}
_TIME_WORDS = {*DATE_PARTS, "time", "timestamp", "date", "datetime", "t", "ts", "yr", "hr", "second", "sec"}
_TIME_WORDS |= {"visit", "wave", "period", "step", "session", "trial", "round", "cycle", "occasion", "epoch"}
_TIME_WORDS |= {"datum", "zeit", "jahr", "monat", "woche", "fecha", "anno", "ano", "annee", "mois", "jour"}
_SHORT_PARTS = {"yr": "year", "qtr": "quarter", "mon": "month", "mnth": "month", "mo": "month", "hr": "hour"}
_STAGES = {
    "screening": -1,
    "baseline": 0,
    "bl": 0,
    "pre": 0,
    "pretest": 0,
    "before": 0,
    "mid": 1,
    "during": 1,
}
_STAGES |= {"post": 2, "posttest": 2, "after": 2, "followup": 3}
_MONTHS = {name.lower()[:length]: at + 1 for at, name in enumerate(MONTHS) for length in (3, 4, len(name))}


class Places(NamedTuple):
    """For each row, a number for its entity and its time. NaN is unknown."""

    entities: Floats
    times: Floats | None


@dataclass(frozen=True)
class Keys:
    """Names of columns or of index levels. Several make one key together, as year and month do."""

    time: Names = ()
    group: Names = ()

    def __bool__(self) -> bool:
        return bool(self.time or self.group)

    def places(self, table: Table) -> Places:
        """Without a group, all rows are of one entity. An entity has the same number in every table."""
        columns = [key_column(table, name)[1] for name in self.group] or [np.zeros(len(table))]
        entities = columns[0]
        if len(columns) > 1:
            cells = np.column_stack(columns)
            hashes = row_hashes(cells) >> np.uint64(11)  # the 53 bits that a float holds
            entities = np.where(np.isnan(cells).any(axis=1), np.nan, hashes)
        return Places(entities, self._times(table) if self.time else None)

    def is_dated(self, table: Table) -> bool:
        """Whether times are milliseconds since 1970."""
        if len(self.time) != 1:
            return len(self.time) > 1
        return key_column(table, self.time[0])[0].kind is Kind.DATE

    def _times(self, table: Table) -> Floats:
        if len(self.time) == 1:
            attribute, values = key_column(table, self.time[0])
            return _label_times(attribute, values) if attribute.is_nominal else values
        return _join_date([key_column(table, name) for name in self.time])


def check_time(table: Table, names: Names) -> None:
    """Refuse columns that cannot order the rows."""
    columns = [key_column(table, name) for name in names]
    for attribute, _ in columns:
        if attribute.is_nominal and not attribute.ordered and label_numbers(attribute) is None:
            raise ImputeError(
                f"{attribute.name!r} cannot be the time, since its labels have no order: name a column of "
                "numbers or dates, or row if the rows are in order, or give their order with --type "
                "COLUMN=ordinal:A,B,C"
            )
    parts = [_part_of(*column) for column in columns]
    coarse = {"year", "quarter", "month", "week", "day"}.intersection(parts)
    if len(parts) > 1 and (None in parts or len(set(parts)) < len(parts) or ("date" in parts and coarse)):
        raise ImputeError(
            f"{', '.join(names)} cannot be the time together: name one column, a date and a time of day, or "
            f"columns that are called {', '.join(DATE_PARTS)}"
        )


def key_column(table: Table, name: str) -> tuple[Attribute, Floats]:
    """A level of the index, or else a column."""
    part = table.index if table.index is not None and name in table.index.names else table
    at = part.names.index(name)
    return part.attributes[at], part.cells[:, at]


def order_rows(places: Places) -> Ints:
    """The rows whose place is known, by entity and then by time."""
    entities, times = places
    known = np.flatnonzero(~np.isnan(entities if times is None else entities + times))
    if times is not None:
        known = known[np.argsort(times[known], kind="stable")]
    return known[np.argsort(entities[known], kind="stable")]


def words_of(name: str) -> list[str]:
    """
    >>> words_of("visitDate_2")
    ['visit', 'date']
    """
    return [word.lower() for word in re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", name)]


def names_a_time(name: str) -> bool:
    """
    >>> names_a_time("day_no"), names_a_time("visit_day"), names_a_time("total_day_calls")
    (True, True, False)
    """
    words = words_of(name)
    return any(
        word in _TIME_WORDS or word.removesuffix("s") in _TIME_WORDS for word in words[:1] + words[-1:]
    )


def date_part(name: str) -> str | None:
    """The part of a date that a column's name says it holds."""
    word = "".join(words_of(name))
    word = _SHORT_PARTS.get(word, word)
    return word if word in DATE_PARTS else None


def label_numbers(attribute: Attribute) -> Floats | None:
    """The number in each label, if all are months, stages of a study, or differ only in a number.

    >>> label_numbers(Attribute("visit", Kind.NOMINAL, ("week 12", "Baseline", "week 4"))).tolist()
    [12.0, 0.0, 4.0]
    """
    months = [_MONTHS.get(label.lower().strip(". ")) for label in attribute.labels[:13]]
    if len(attribute.labels) <= 12 and all(months):
        return np.array(months, dtype=np.float64)
    stages = np.array(
        [_STAGES.get(re.sub(r"[\W_]", "", label.lower()), np.nan) for label in attribute.labels]
    )
    if not np.isnan(stages).any():
        return stages
    is_start = stages <= 0
    others = compress(attribute.labels, ~is_start)
    parts = [re.fullmatch(r"(\D*)(\d+(?:\.\d+)?)(\D*)", label) for label in others]
    if not all(parts) or len({part.group(1, 3) for part in parts if part}) != 1:
        return None
    stages[~is_start] = [float(part[2]) for part in parts if part]
    stages[is_start] += min(stages[~is_start].min() - 1, 0)
    return stages


def _label_times(attribute: Attribute, codes: Floats) -> Floats:
    numbers = None if attribute.ordered else label_numbers(attribute)
    numbers = np.arange(len(attribute.labels), dtype=np.float64) if numbers is None else numbers
    return np.append(numbers, np.nan)[np.where(codes < len(numbers), codes, -1).astype(np.intp)]


def _part_of(attribute: Attribute, values: Floats) -> str | None:
    if attribute.kind is Kind.DATE:
        return "date" if (np.abs(values) >= DAY).any() else "time of day"
    return date_part(attribute.name)


def _join_date(columns: list[tuple[Attribute, Floats]]) -> Floats:
    dates = [values for attribute, values in columns if attribute.kind is Kind.DATE]
    parts = {
        date_part(attribute.name) or "": _label_times(attribute, values) if attribute.is_nominal else values
        for attribute, values in columns
        if attribute.kind is not Kind.DATE
    }
    # Without a year it is 2000, which has a 29 February.
    months = np.asarray(12 * (parts.get("year", 1970 if dates else 2000) - 1970))
    months = months + (parts["month"] - 1 if "month" in parts else 3 * (parts.get("quarter", 1) - 1))
    starts = np.nan_to_num(months).clip(-1e6, 1e6).astype(np.int64).astype("datetime64[M]")
    times = starts.astype("datetime64[ms]").astype(np.float64) + 0 * months + sum(dates)
    for part, values in parts.items():
        times = times + (values - (part in ("week", "day"))) * DATE_PARTS[part][1]
    return np.asarray(times)

"""What is learnt about a table's columns at fit, whatever the method: which are usable, and what is legal."""

import re
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weka_impute.common.parallel import jobs_for_columns, thread_map
from weka_impute.common.recoding import is_among, number_codes, number_label
from weka_impute.core import roles
from weka_impute.io import times
from weka_impute.io.values import FixedPoint
from weka_impute.learners.centres import mean, mode
from weka_impute.stored import Stored
from weka_impute.table import DAY, Attribute, Floats, Ints, Kind, Table

CLASS = "it is the class"
EMPTY = "it has no observed value"
TEXT = "it is free text"
NESTED = "it is a nested table"
IDENTIFIER = "it looks like an identifier"
TEXT_DATES = "it holds dates as text"
TICK_BOX = "it looks like a tick box"
IGNORED = "it is ignored"
NOT_CHOSEN = "it is not among the columns to fill"

_HOUR = DAY // 24
# Milliseconds in a day, an hour, a minute and a second, with the pattern letters that show each.
_DATE_UNITS = {DAY: "", _HOUR: "HhKk", 60_000: "m", 1000: "s", 1: "S"}


@dataclass(frozen=True, eq=False)
class Column(Stored):
    """One column's observed, finite values in brief."""

    attribute: Attribute
    unusable: str | None  # why it is neither filled nor a predictor
    low: float = 0.0
    high: float = 0.0
    centre: float = 0.0  # the weighted mean, or the mode with the lowest index
    seen: Ints | None = None  # the labels that occur
    date_step: int = 1
    rounds_dates: bool = False  # or cuts them off, as WEKA does when it writes one
    # For local days: from which day on (row 0), counted from `low`, the clock has moved how far (row 1).
    clock_changes: Floats | None = None
    packed: bool = False  # its numbers are dates such as 20240706, and the figures here are of those dates
    codes: Floats | None = None  # in order, if no other number may stand in the column

    def __post_init__(self) -> None:
        if self.seen is not None and not (
            self.seen.ndim == 1 and ((self.seen >= 0) & (self.seen < len(self.attribute.labels))).all()
        ):
            raise ValueError(f"column {self.attribute.name!r} holds labels that it does not declare")
        if self.date_step < 1:
            raise ValueError(f"column {self.attribute.name!r} has no step between its dates")

    @property
    def varies(self) -> bool:
        return self.low < self.high

    @property
    def is_date(self) -> bool:
        return self.packed or self.attribute.kind is Kind.DATE

    def unpack(self, values: Floats) -> Floats:
        return times.unpack_dates(values) if self.packed else values

    def to_model(self, values: Floats) -> Floats:
        """Cells as a method sees them: dates in milliseconds, and local days all of one length."""
        if self.clock_changes is None:
            return self.unpack(values)
        return self.low + np.round((values - self.low) / DAY) * DAY

    def legalize(self, values: Floats, whole: bool) -> Floats:
        """The nearest cells that the column may hold; the centre stands in where there is no value."""
        if self.seen is not None:
            return np.where(is_among(values, self.seen), values, self.centre)
        values = np.where(np.isnan(values), self.centre, values)
        return self.from_model(np.minimum(np.maximum(values, self.low), self.high), whole)

    def from_model(self, values: Floats, whole: bool) -> Floats:
        """A method's numbers as cells, in the column's own steps. None leaves the observed range by that."""
        if self.codes is not None:
            return self.codes[np.searchsorted(self.codes[:-1] / 2 + self.codes[1:] / 2, values)]
        if self.is_date:
            steps = (values - self.low + self.rounds_dates * self.date_step / 2) // self.date_step
            dates = self.low + steps * self.date_step
            if self.clock_changes is not None:
                days, shifts = self.clock_changes
                dates = dates + shifts[np.searchsorted(days[1:], steps, "right")]
            elif self.rounds_dates:  # the last date may lie between two steps
                dates = np.where(values <= self.high, np.minimum(dates, self.high), dates)
            return times.pack_dates(dates) if self.packed else dates
        if isinstance(self.attribute, FixedPoint):
            values = np.array([round(value, self.attribute.scale) for value in values.tolist()])
        if whole and np.ceil(self.low) <= self.high:
            inside = (values >= self.low) & (values <= self.high)
            rounded = np.round(values)
            return np.where(inside, rounded.clip(np.ceil(self.low), np.floor(self.high)), rounded) + 0.0
        return values


def survey(
    table: Table,
    ignored: Collection[int],
    keys: Collection[str] | None = None,
    asked: Collection[int] = (),
    *,
    published: bool = False,
    original: bool = False,
    jobs: int = 1,
) -> tuple[Column, ...]:
    """Describe every column of the table.

    For a method that uses keys, `keys` names those that the user gave, which are never identifiers. Text that
    recurs is then described as labels, though it is still not filled. A column that the user has `asked` to
    have filled is no tick box, nor an identifier by its looks. A `published` method treats codes as numbers,
    and an `original` scheme fills tick boxes.
    """
    excluded = dict.fromkeys(ignored, IGNORED) | dict.fromkeys(table.class_indices, CLASS)
    surveyor = _Surveyor(table, keys, set(asked), published, original)
    indices, jobs = range(len(table.attributes)), jobs_for_columns(len(table), jobs)
    columns = thread_map(lambda index: surveyor.column(index, excluded.get(index)), indices, jobs)
    return tuple(surveyor.with_popular_boxes(columns))


@dataclass(frozen=True)
class _Surveyor:
    table: Table
    keys: Collection[str] | None
    asked: set[int]
    published: bool
    original: bool

    def column(self, index: int, excluded: str | None) -> Column:
        attribute, weights = self.table.attributes[index], self.table.weights
        cells = np.ascontiguousarray(self.table.cells[:, index])
        named = attribute.name in (self.keys or ())
        if attribute.is_text:
            wants_key = attribute.kind is Kind.STRING and self.keys is not None and not excluded
            key = _text_key(attribute, cells, named) if wants_key else None
            # Its texts are users' data, which a model has no need to keep.
            return key or Column(
                replace(attribute, labels=()), excluded or (NESTED if attribute.children else TEXT)
            )
        packed = self._may_be_packed[index] and not excluded and times.are_packed_dates(cells)
        cells = times.unpack_dates(cells) if packed else cells
        observed = np.isfinite(cells)
        values = cells.compress(observed)
        if not len(values):
            return Column(attribute, excluded or EMPTY)
        weights = weights[observed] if weights is not None and weights[observed].sum() > 0 else None
        centre = mode(values, weights) if attribute.is_nominal else mean(values, weights)
        column = Column(attribute, excluded, float(values.min()), float(values.max()), centre, packed=packed)
        judged = not (excluded or named or index in self.asked)
        single = judged and not (column.varies or column.is_date or self.original)
        if single and roles.is_tick_box(attribute, column.low, len(values), len(cells), self._usual_gaps):
            column = replace(column, unusable=TICK_BOX)
        if attribute.is_nominal:
            seen = np.flatnonzero(np.bincount(values.astype(np.intp)))
            sure = not (excluded or named) and roles.is_surely_identifier(len(seen), len(values))
            if sure or (judged and roles.labels_identify(attribute, seen, len(values))):
                are_dates = times.text_date_order(attribute.labels[:400])
                column = replace(column, unusable=TEXT_DATES if are_dates else IDENTIFIER)
            return replace(column, seen=seen)
        if column.is_date:
            return _with_calendar(column, values)
        if excluded or not column.varies or isinstance(attribute, times.Duration):
            return column
        return self._with_role(column, index, values, judged)

    def with_popular_boxes(self, columns: list[Column]) -> list[Column]:
        """A box that nearly all ticked is known by the others: it has their mark, or stands beside one."""

        def mark(column: Column) -> str | float:
            return column.low if column.seen is None else column.attribute.labels[column.seen[0]]

        boxes = {index for index, column in enumerate(columns) if column.unusable == TICK_BOX}
        marks = {mark(columns[index]) for index in boxes}
        for index, column in enumerate(columns if boxes else ()):
            if not (column.unusable or column.varies or index in self.asked) and self.table.has_gaps[index]:
                beside = column.seen is not None and boxes & {index - 1, index + 1}
                if (beside or mark(column) in marks) and column.attribute.name not in (self.keys or ()):
                    columns[index] = replace(column, unusable=TICK_BOX)
        return columns

    def _with_role(self, column: Column, index: int, values: Floats, judged: bool) -> Column:
        """The numeric column as an identifier or a column of codes, if it is one."""
        must_recur = column.high - column.low + 1 < 0.8 * len(values)
        if (must_recur and self.published) or not roles.may_be_key(column.attribute.name, values, column.low):
            return column
        distinct, counts = np.unique(values, return_counts=True)
        if judged and roles.numbers_identify(self.table, index, distinct, len(values)):
            return replace(column, unusable=IDENTIFIER)
        recur = len(distinct) < 0.8 * len(values)
        if recur and not self.published and roles.numbers_are_codes(column.attribute.name, distinct, counts):
            return replace(column, centre=float(distinct[counts.argmax()]), codes=distinct)
        return column

    @cached_property
    def _may_be_packed(self) -> list[bool]:
        large = (self.table.cells[:: len(self.table) // 1000 + 1] > 18_000_000).sum(axis=0)
        return [a.kind is Kind.NUMERIC and large[at] > 0 for at, a in enumerate(self.table.attributes)]

    @cached_property
    def _usual_gaps(self) -> float:
        """The median share of gaps in the columns that vary."""
        cells = self.table.cells
        varies = np.fmin.reduce(cells) < np.fmax.reduce(cells)
        return float(np.median(np.isnan(cells).mean(axis=0)[varies])) if varies.any() else 0.0


def _text_key(attribute: Attribute, cells: Floats, named: bool) -> Column | None:
    codes = cells[~np.isnan(cells)].astype(np.intp)
    counts = np.bincount(codes, minlength=len(attribute.labels))
    # A text that stands once is no key, and may be private.
    kept = np.flatnonzero(counts >= (1 if named else 2))
    if counts[kept].sum() <= len(codes) / 2:
        return None
    key = Attribute(attribute.name, Kind.NOMINAL, tuple(attribute.labels[code] for code in kept))
    return Column(key, TEXT, 0, len(kept) - 1, seen=np.arange(len(kept)))


def _with_calendar(column: Column, values: Floats) -> Column:
    """The date column with its step: the finest unit that its format shows or its values use."""
    offsets = values - column.low
    used = next((unit for unit in _DATE_UNITS if not (offsets % unit).any()), 1)
    zoned = times.is_zoned(column.attribute)
    if zoned and 60_000 <= used <= DAY and (changes := _clock_changes(column, offsets)) is not None:
        return replace(column, date_step=DAY, rounds_dates=True, clock_changes=changes)
    letters = set(re.sub("'[^']*'", "", column.attribute.date_format or ""))
    shown = min(unit for unit, shows in _DATE_UNITS.items() if not shows or letters & set(shows))
    return replace(column, date_step=min(used, shown), rounds_dates=True)


def _clock_changes(column: Column, offsets: Floats) -> Floats | None:
    """For dates that are whole days apart but for summer time; from their zone, or else as observed."""
    offsets = np.unique(offsets)
    days = np.round(offsets / DAY)
    shifts = offsets - days * DAY
    if np.ptp(shifts) > _HOUR or len(np.unique(shifts)) > 2 or not np.diff(days).all() or days[-1] > 100_000:
        return None
    known = times.clock_shifts(column.attribute, column.low, int(days[-1]) + 1)
    if known is not None and np.array_equal(known[days.astype(np.intp)], shifts):
        days, shifts = np.arange(len(known), dtype=np.float64), known
    elif np.ptp(shifts) in (0, _HOUR) and np.count_nonzero(np.diff(shifts)) <= 2 + days[-1] / 150:
        days = np.append(0, days[:-1] / 2 + days[1:] / 2)
    else:
        return None
    return np.array([days, shifts])[:, np.append(True, np.diff(shifts) != 0)]


def as_labels(name: str, values: Floats, fitted: Attribute) -> tuple[Attribute, Floats]:
    """A batch whose labels all look like numbers was read as numeric."""
    spellings: dict[float, str] = {}
    for label in fitted.labels:
        with suppress(ValueError):
            spellings.setdefault(float(label), label)
    numbers, codes = number_codes(values)
    labels = tuple(spellings.get(number, number_label(number)) for number in numbers)
    return Attribute(name, Kind.NOMINAL, labels), codes

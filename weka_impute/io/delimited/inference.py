"""Decides what each column holds. What a column cannot show by itself, the file's other columns may."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
import pyarrow.compute as pc

from weka_impute.errors import ImputeError
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.delimited import dates, numbers, quoting
from weka_impute.io.delimited.cells import Cells
from weka_impute.io.delimited.dates import Dates, DateStyle
from weka_impute.io.delimited.gaps import ALWAYS, DOUBTFUL
from weka_impute.io.delimited.numbers import Numbers, NumberStyle
from weka_impute.table import Attribute, Floats, Ints, Kind

_FEW_CODES = 10


@dataclass
class Habits:
    """How a file writes things, as the options say or its unmistakable columns show."""

    marks: set[str] = field(default_factory=set)
    date_orders: set[str] = field(default_factory=set)
    gap_markers: set[str] = field(default_factory=set)
    quotes_text: bool = False  # quotes set text apart from numbers and gaps
    mark_given: str | None = None
    order_given: str | None = None
    complete: bool = False  # every column has had its say


@dataclass(frozen=True, eq=False)
class Typed:
    attribute: Attribute
    style: NumberStyle | DateStyle | None = None
    nanoseconds: Ints | None = None


class Undecided(ImputeError):
    """The column can be read in two ways; another column may yet tell which."""


def infer(cells: Cells, habits: Habits, out: Floats) -> Typed:
    """The column's type. Its values go to `out`."""
    kind = cells.wishes.kind
    rows = cells.rows_without(cells.markers)
    texts = cells.texts(rows)
    out[:] = np.nan
    as_text = habits.quotes_text and bool(cells.quoted[rows].all())
    if not len(rows) and kind is None:
        if as_text and any(cells.quoted[where].any() for marker, where in cells.markers.items() if marker):
            return _as_labels(cells, rows, texts, habits, out)
        return Typed(Attribute(cells.name, inferred=True), NumberStyle())
    if kind in (None, Kind.NUMERIC):
        found = numbers.readings(texts)
        if found and (kind or not _are_labels(cells, texts, found[0], as_text)):
            return _as_numbers(cells, rows, _choose_mark(cells, rows, found, habits), out)
        if not found and (kind or not as_text):
            _refuse_stray_words(cells, rows, texts)
    if kind in (None, Kind.DATE) and (typed := _as_dates(cells, rows, texts, habits, out)):
        return typed
    return _as_labels(cells, rows, texts, habits, out)


def _are_labels(cells: Cells, texts: arrays.Texts, found: Numbers, as_text: bool) -> bool:
    if as_text and not quoting.holding(texts, cells.grid.fields.separator).any():
        return found.style == NumberStyle() or len(texts.unique()) <= _FEW_CODES
    if found.style == NumberStyle(",") and cells.grid.fields.separator == ",":
        return b"," not in arrays.bytes_of(texts)  # 192.168.100.200
    return numbers.are_codes(found)


def _choose_mark(cells: Cells, rows: Ints, found: list[Numbers], habits: Habits) -> Numbers:
    marks = {habits.mark_given} if habits.mark_given else habits.marks
    if len(found) == 1:
        if habits.mark_given and found[0].style.mark not in (None, habits.mark_given):
            texts = cells.texts(rows)
            row = rows[arrays.matches(texts, "[.,]").argmax()]
            raise ImputeError(f"{cells.quote(row)} does not suit --decimal-mark {habits.mark_given!r}")
        return found[0]
    point, comma = found
    has_commas = b"," in arrays.bytes_of(cells.texts(rows))
    if not habits.mark_given and not has_commas and cells.grid.fields.separator == ",":
        return point
    if len(marks) == 1:
        return point if marks == {"."} else comma
    if habits.complete and not marks and not has_commas and cells.grid.fields.separator != ";":
        return point
    at = int((point.values != comma.values).argmax())
    raise Undecided(
        f"{cells.quote(rows[at])} may be {point.values[at]:.15g} or {comma.values[at]:.15g}: give "
        "--decimal-mark . for the first or --decimal-mark , for the second"
    )


def _as_numbers(cells: Cells, rows: Ints, found: Numbers, out: Floats) -> Typed:
    values, wishes = found.values, cells.wishes
    if wishes.gaps:
        values = np.where(np.isin(values, wishes.gap_numbers), np.nan, values)
    out[rows] = values
    broken = values > np.floor(values)
    if wishes.type == "integer" and broken.any():
        raise ImputeError(f"{cells.quote(rows[broken.argmax()])} is not whole, as --type says it is")
    integer = wishes.type == "integer" if wishes.type else bool(len(values) and not broken.any())
    return Typed(Attribute(cells.name, integer=integer, inferred=not wishes.type), found.style)


def _refuse_stray_words(cells: Cells, rows: Ints, texts: arrays.Texts) -> None:
    """Stop at measurements with a word among them. Codes such as 2, 3, 4 and 5more are labels."""
    required = cells.wishes.kind is Kind.NUMERIC
    if not required and not _some(texts, numbers.looks_numeric):
        return
    labels, codes = arrays.distinct(texts)
    counts = np.bincount(codes)
    numeric = numbers.which_are_numbers(labels, counts)
    if not required:
        spelled = arrays.take(labels, np.flatnonzero(numeric))
        fractions = arrays.matches(spelled, r"^[^.,]*[.,]").any()
        words, word_cells = (~numeric).sum(), counts[~numeric].sum()
        mostly = 2 * word_cells < len(codes) or (fractions and words < numeric.sum())
        few_words = words <= max(3, len(codes) // 20)
        repeated = numeric.sum() <= min(_FEW_CODES, counts[numeric].sum() / 2) and not fractions
        coded = repeated and word_cells >= max(2, len(codes) / 20)
        zeros = not fractions and arrays.matches(spelled, r"^0\d").any()
        if not mostly or not few_words or coded or zeros:
            return
    raise _stray(cells, rows[numeric[codes].argmin()], "a number")


def _some(texts: arrays.Texts, looks_right: Callable[[str], bool]) -> bool:
    """Whether any of a few texts from all over the column looks right."""
    return any(
        map(looks_right, arrays.take(texts, np.arange(0, len(texts), len(texts) // 24 + 1)).to_pylist())
    )


def _stray(cells: Cells, row: int, expected: str) -> ImputeError:
    as_labels = (
        "" if cells.wishes.kind else f", or read the column as labels with --type {cells.flag('nominal')}"
    )
    header = ". If the names are on another line, give --header-line" if row == 0 else ""
    why = (
        "as --type says"
        if cells.wishes.type
        else "as it was when fitted"
        if cells.wishes.like
        else "like the others"
    )
    return ImputeError(
        f"{cells.quote(row)} is not {expected} {why}. Correct it, name it as a gap with "
        f"--na {cells.flag(cells.text(row))}{as_labels}{header}"
    )


def _as_dates(cells: Cells, rows: Ints, texts: arrays.Texts, habits: Habits, out: Floats) -> Typed | None:
    wishes = cells.wishes
    fitted_format = wishes.like.date_format if wishes.like else None
    if not len(rows):
        return Typed(Attribute(cells.name, Kind.DATE, date_format=fitted_format, inferred=not wishes.type))
    if not wishes.kind and not _some(texts, dates.looks_like_date):
        return None
    found, codes = dates.read_iso(texts), np.arange(len(rows), dtype=np.int32)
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
        raise _stray(cells, rows[best.argmin()], f"a date{order}")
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


def _as_labels(cells: Cells, rows: Ints, texts: arrays.Texts, habits: Habits, out: Floats) -> Typed:
    wishes = cells.wishes
    known = wishes.like.labels if wishes.like else ()
    present = _label_rows(cells, rows, texts, habits)
    if len(present) != len(rows):
        texts = cells.texts(present)
    found, codes = arrays.distinct(quoting.from_fields(texts, cells.quoted[present]))
    labels = found.to_pylist()
    if _are_truth_values(labels) and not (habits.quotes_text and cells.quoted.any()):
        labels, codes = _merge(labels, codes, str.lower, known)
    elif not arrays.bytes_of(found).isascii():
        labels, codes = _merge(labels, codes, lambda label: unicodedata.normalize("NFC", label), known)
    out[present] = codes
    kind = wishes.kind or (Kind.STRING if _is_free_text(found, len(codes)) else Kind.NOMINAL)
    kind = Kind.STRING if kind is Kind.RELATIONAL else kind
    return Typed(Attribute(cells.name, kind, labels, inferred=not wishes.type))


def _label_rows(cells: Cells, rows: Ints, texts: arrays.Texts, habits: Habits) -> Ints:
    """The rows that hold labels. Of what marks a gap among numbers, only some does so among words."""
    like = cells.wishes.like
    in_quotes = bool(len(rows) and cells.quoted[rows].all())
    truth_values = bool(cells.markers and len(rows)) and _are_truth_values(texts.unique()[:7].to_pylist())
    gaps = {"": cells.markers.get("", rows[:0])}
    for marker, where in cells.markers.items():
        if marker in cells.named_gaps:
            gaps[marker] = where
            continue
        if like and marker in like.labels:
            continue
        bare = where[~cells.quoted[where]] if habits.quotes_text else where
        doubtful = marker in DOUBTFUL and len(bare)
        unlike_labels = (
            (in_quotes and not cells.quoted[bare].any()) or truth_values or (like and like.is_nominal)
        )
        if marker in ALWAYS or (doubtful and (unlike_labels or marker in habits.gap_markers)):
            gaps[marker] = bare
        elif doubtful and not (like and like.is_text):
            raise Undecided(
                f"{cells.quote(bare[0])} may be a gap or a label: give --na {marker} if it is a gap, or "
                f"--not-na {marker} if it is a label (--na {cells.flag(marker)} speaks of this column only)"
            )
    return cells.rows_without(gaps)


def _are_truth_values(labels: list[str]) -> bool:
    return len(labels) <= 6 and {label.lower() for label in labels} <= {"true", "false"}


def _merge(
    labels: list[str], codes: Ints, key: Callable[[str], str], known: tuple[str, ...]
) -> tuple[list[str], Ints]:
    """Give labels that are the same but for their spelling the fitted spelling, or else the first."""
    spellings = {key(label): label for label in reversed([*known, *labels])}
    positions: dict[str, int] = {}
    exact = set(known)
    merged = [positions.setdefault(x if x in exact else spellings[key(x)], len(positions)) for x in labels]
    return list(positions), np.array(merged, dtype=np.intp)[codes]


def _is_free_text(labels: arrays.Texts, cells: int) -> bool:
    """Sentences, which seldom repeat."""
    if len(labels) <= 0.8 * cells:
        return False
    return bool(arrays.to_numpy(pc.count_substring(labels[:1000], " "), np.int64).mean() >= 3)

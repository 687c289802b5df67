"""Reads one column: as numbers if it can, else as dates, else as labels."""

import re
import shlex
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import Any, cast

import numpy as np
import pyarrow.compute as pc

from weka_impute.errors import ImputeError
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.delimited import clocks, dates, numbers, quoting
from weka_impute.io.delimited.fields import Grid, byte_set, texts_of
from weka_impute.io.delimited.numbers import Numbers
from weka_impute.io.read_options import ColumnOptions
from weka_impute.io.times import Duration
from weka_impute.table import Attribute, Floats, Ints, Kind, Mask, Notation

_SPREADSHEET_ERRORS = {"#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NUM!", "#NAME?", "#NULL!"}
GAPS = frozenset(
    {"", "\u00a0", "?", "N/A", "n/a", "NaN", "nan", "null", "NULL", "<NA>", "NaT", "\\N"}
    | _SPREADSHEET_ERRORS
)
_DOUBTFUL = frozenset({"NA", "None"})  # among words they may be a country's code or "no pain"
# Among words, the last of these are labels: sodium, a name, a sign.
GAPS_AMONG_VALUES = GAPS | _DOUBTFUL | {"na", "Na", "Nan", "NAN", "Null", "N/a", "n.a.", "N.A.", "."}
_FEW_CODES = 10
_DIGIT = re.compile("[0-9]")


@dataclass(frozen=True, eq=False)
class Reading:
    """What a column's own cells show. Where they leave a choice, they were read by the first of `choices`."""

    attribute: Attribute
    gaps: Counter[str]  # how often each marker was read as a gap
    choices: tuple[str, ...] = ()  # the decimal marks or date orders that suit all of its values
    unusual: frozenset[str] = frozenset()  # the choices that nothing in the values speaks for
    question: str = ""  # to ask if the choice matters and the file does not settle it
    doubtful: dict[str, str] = field(default_factory=dict)  # the gaps that may be labels, and what to ask
    nanoseconds: Ints | None = None
    limit: str = ""  # names its first cell such as <0.5, which no other format can hold


class Column:
    """A column's texts, with those that may be gaps set apart."""

    def __init__(
        self, grid: Grid, index: int, name: str, options: ColumnOptions, quotes_text: bool, file_name: str
    ) -> None:
        self._grid, self._name, self._file_name, self._quotes_text = grid, name, file_name, quotes_text
        self._options, self._notation, self._like = options, options.notation, options.like
        spans, self._quoted = grid.content(index)
        self._all = texts_of(spans)
        self._markers = self._find_markers()
        self._rows = self._rows_without(self._markers.values())
        self._texts = self._texts_in(self._rows)

    def read(self, out: Floats) -> Reading:
        """The column's type. Its values go to `out`."""
        kind, out[:] = self._options.kind, np.nan
        as_text = self._quotes_text and bool(self._quoted[self._rows].all())
        if not len(self._rows):
            return self._without_values(as_text, out)
        reading = None
        if kind is None and any(map(dates.looks_like_compact_date, self._texts[:3].to_pylist())):
            reading = self._as_compact_dates(out)
        if not reading and kind in (None, Kind.NUMERIC):
            reading = self._as_quantities(as_text, out)
        if not reading and (kind is Kind.DATE or (kind is None and self._some(dates.looks_like_date))):
            reading = self._as_dates(out)
        return reading or self._as_labels(out)

    def _without_values(self, as_text: bool, out: Floats) -> Reading:
        kind = self._options.kind
        if kind is Kind.DATE:
            return self._reading(kind=kind, date_format=self._like.date_format if self._like else None)
        in_quotes = as_text and any(self._quoted[rows].any() for word, rows in self._markers.items() if word)
        if kind is Kind.NUMERIC or not (kind or in_quotes):
            return self._reading(integer=self._options.type == "integer")
        return self._as_labels(out)

    def _reading(self, declare: type[Attribute] = Attribute, **declared: Any) -> Reading:
        declared.setdefault("notation", self._notation)
        attribute = declare(self._name, inferred=not self._options.type, **declared)
        return Reading(attribute, Counter({word: len(rows) for word, rows in self._markers.items()}))

    # Cells

    def _find_markers(self) -> dict[str, Ints]:
        """The rows of each marker that occurs. The last byte rules out most cells."""
        words, texts, endings = _markers(self._notation.na_values, self._notation.not_na)
        offsets = arrays.offsets_of(self._all)
        found = {"": np.flatnonzero(offsets[1:] == offsets[:-1])}
        last = (
            np.frombuffer(self._all.buffers()[2], np.uint8)[offsets[1:] - 1] if offsets[-1] else offsets[:0]
        )
        rows = np.flatnonzero(endings.take(last))
        if len(rows):
            which = arrays.to_floats(pc.index_in(arrays.take(self._all, rows), value_set=texts))
            found |= {words[int(at)]: rows[which == at] for at in np.unique(which[~np.isnan(which)])}
        return {marker: where for marker, where in found.items() if len(where)}

    def _rows_without(self, gaps: Iterable[Ints]) -> Ints:
        present = np.ones(len(self._all), dtype=bool)
        for rows in gaps:
            present[rows] = False
        return np.flatnonzero(present)

    def _texts_in(self, rows: Ints) -> Texts:
        offsets = arrays.offsets_of(self._all)
        kept = np.concatenate([offsets.take(rows), offsets[-1:]])
        if kept[0] == 0 and (kept[1:] == offsets[1:].take(rows)).all():  # only empty cells are left out
            return arrays.from_offsets(self._all.buffers()[2], kept)
        return arrays.take(self._all, rows)

    @cached_property
    def _sample(self) -> list[str]:
        """A few values from all over the column, as far as they have digits."""
        spread = np.arange(0, len(self._rows), len(self._rows) // 24 + 1)
        return list(filter(_DIGIT.search, set(arrays.take(self._texts, spread).to_pylist())))

    def _some(self, looks_right: Callable[[str], bool]) -> bool:
        return any(map(looks_right, self._sample))

    # Messages

    def _cite(self, row: int) -> str:
        line = self._grid.fields.line_number(self._grid.lines[row])
        return f"{self._file_name}, line {line}, column {self._name!r}: {self._all[int(row)].as_py()[:60]!r}"

    def _flag(self, value: str) -> str:
        """COLUMN=VALUE, ready for a shell."""
        return shlex.quote(f"{self._name}={value[:60]}")

    def _stray(self, sound: Mask, expected: str) -> ImputeError:
        """About the first value that is not sound."""
        row, options = int(self._rows[sound.argmin()]), self._options
        why = (
            "as --type says" if options.type else "as it was when fitted" if self._like else "like the others"
        )
        as_labels = (
            "" if options.kind else f", or read the column as labels with --type {self._flag('nominal')}"
        )
        is_first = row == 0 and not self._grid.fields.lines_above
        header = (
            ". If this line belongs to the header, give --header-line or --header-rows" if is_first else ""
        )
        return ImputeError(
            f"{self._cite(row)} is not {expected} {why}. Correct it, name it as a gap with "
            f"--na {self._flag(self._all[row].as_py())}{as_labels}{header}"
        )

    # Numbers

    def _as_quantities(self, as_text: bool, out: Floats) -> Reading | None:
        required = self._options.kind is Kind.NUMERIC
        if found := numbers.readings(self._texts):
            return (
                self._as_numbers(found, out) if required or not self._are_codes(found[0], as_text) else None
            )
        reading = self._with_limits(as_text, out) or self._as_clocks(out)
        if not reading and (required or not as_text):
            self._refuse_stray_words()
        return reading

    def _are_codes(self, found: Numbers, as_text: bool) -> bool:
        separator = self._grid.fields.separator
        if as_text and not quoting.holding(self._texts, separator).any():
            return found.notation == Notation() or len(self._texts.unique()) <= _FEW_CODES
        if found.notation.decimal_mark == separator == "," and not found.notation.unit:
            return b"," not in arrays.bytes_of(self._texts)  # 192.168.100.200
        return numbers.are_codes(found)

    def _as_numbers(self, found: list[Numbers], out: Floats) -> Reading:
        given, options = self._notation.decimal_mark, self._options
        found = [numbers for numbers in found if not given or numbers.notation.decimal_mark in ("", given)]
        if not found:
            row = self._rows[arrays.matches(self._texts, "[.,]").argmax()]
            raise ImputeError(f"{self._cite(row)} does not suit --decimal-mark {given!r}")
        values, shown = found[0].values, found[0].notation
        if gap_numbers := options.gap_numbers:
            values = np.where(np.isin(values, gap_numbers), np.nan, values)
        out[self._rows] = values
        broken = values > np.floor(values)
        if options.type == "integer" and broken.any():
            raise ImputeError(f"{self._cite(self._rows[broken.argmax()])} is not whole, as --type says it is")
        reading = self._reading(
            integer=options.type == "integer" if options.type else not broken.any(),
            notation=replace(self._notation, prefix=shown.prefix, suffix=shown.suffix)
            if shown.unit
            else self._notation,
        )
        if len(found) == 1:
            return replace(reading, choices=tuple(shown.decimal_mark or ".,"), unusual=frozenset(","))
        point, comma = (numbers.values for numbers in found)
        at = int((point != comma).argmax())
        question = (
            f"{self._cite(self._rows[at])} may be {point[at]:.15g} or {comma[at]:.15g}: give "
            "--decimal-mark . for the first or --decimal-mark , for the second"
        )
        unusual = frozenset("" if b"," in arrays.bytes_of(self._texts) else ",")
        return replace(reading, choices=(".", ","), unusual=unusual, question=question)

    def _with_limits(self, as_text: bool, out: Floats) -> Reading | None:
        """Measurements such as <0.5 count as their limit. Codes such as 0, 1, 2 and >2 are labels."""
        required = self._options.kind is Kind.NUMERIC
        if not required and not self._some(lambda text: numbers.looks_numeric(text.lstrip("<>≤≥="))):
            return None
        is_limit = arrays.matches(self._texts, numbers.LIMIT)
        if not is_limit.any() or not (found := numbers.readings(numbers.without_limits(self._texts))):
            return None
        measured = found[0].values[~is_limit]
        distinct = len(np.unique(measured))
        recur = 2 * distinct <= len(measured) and not (measured % 1).any()
        if not required and distinct <= _FEW_CODES and (recur or as_text):
            return None
        limit = "" if self._options.type else self._cite(self._rows[is_limit.argmax()])
        return replace(self._as_numbers(found, out), limit=limit)

    def _as_clocks(self, out: Floats) -> Reading | None:
        """A few times that recur, such as a day's shifts or the ratios of a titre, are labels."""
        like, required = self._like, self._options.kind is Kind.NUMERIC
        if (like and not isinstance(like, Duration)) or not self._some(clocks.looks_like_clock):
            return None
        texts, codes = arrays.distinct(self._texts)
        seconds, valid, shown = clocks.read(texts, like.notation if like else None)
        if required and not valid.all():
            raise self._stray(valid[codes], "a time")
        if not required and (not valid.all() or len(texts) <= min(_FEW_CODES, len(codes) / 4)):
            return None
        out[self._rows] = seconds[codes]
        notation = replace(self._notation, clock=shown.clock, day_start=shown.day_start)
        reading = self._reading(Duration, integer=not (seconds % 1).any(), notation=notation)
        return replace(reading, choices=(".", ","))

    def _refuse_stray_words(self) -> None:
        """Stop at measurements with a word among them. Codes such as 2, 3, 4 and 5more are labels."""
        required = self._options.kind is Kind.NUMERIC
        if required or self._some(numbers.looks_numeric):
            labels, codes = arrays.distinct(self._texts)
            counts = np.bincount(codes)
            numeric = numbers.which_are_numbers(labels, counts)
            if required or _are_measurements(labels, counts, numeric):
                limits = arrays.matches(labels, numbers.LIMIT + r"[-+]?[0-9.,]+")
                sound = numeric if (numeric | limits).all() else numeric | limits
                raise self._stray(sound[codes], "a number")

    # Dates

    def _as_compact_dates(self, out: Floats) -> Reading | None:
        """Numbers such as 20240706. Keys and amounts hit impossible days, and not just a code or two."""
        texts, codes = arrays.distinct(self._texts)
        plausible = arrays.matches(texts, dates.PLAUSIBLE_COMPACT)
        if (
            plausible[codes].mean() < 0.5
            or (~plausible).sum() > 2
            or not (found := dates.readings(texts).get("ymd"))
        ):
            return None
        months = np.unique(found.values[found.valid].astype("datetime64[ms]").astype("datetime64[M]"))
        # Within one year, 202407 is as good a number as a date.
        over_years = len(months) > 4 and np.ptp(months.astype("datetime64[Y]")) > np.timedelta64(0)
        if "d" not in found.style.pattern and not (over_years and found.valid.all()):
            return None
        is_clear = found.valid.all() and plausible.all()
        return (
            self._as_dates(out) if is_clear or (len(months) > 2 and 0 < (~found.valid).sum() <= 2) else None
        )

    def _as_dates(self, out: Floats) -> Reading | None:
        required, given = self._options.kind is Kind.DATE, self._notation.date_order
        if iso := dates.read_iso(self._texts):
            readings, codes = {"ymd": iso}, cast(Ints, np.arange(len(self._rows)))
        else:
            texts, codes = arrays.distinct(self._texts)
            readings = dates.readings(
                texts, self._name, self._like.notation.first_year if self._like else None
            )
            if not required and not _mostly_dates(readings, texts, codes):
                return None
        # The option speaks of dates such as 01/02/03, not of 2024-01-31 or 31 Jan 2024 in another column.
        insists = bool(given) and any(not re.search("MMM|^yyyy", r.style.pattern) for r in readings.values())
        if insists or (given in readings and readings[given].valid.all()):
            readings = {order: found for order, found in readings.items() if order == given}
        possible = {order: found for order, found in readings.items() if found.valid.all()}
        if not possible:
            best = max(
                (found.valid[codes] for found in readings.values()), key=np.sum, default=np.zeros(1, bool)
            )
            raise self._stray(best, "a date" + f" in --date-order {given}" * insists)
        # Nobody means 2031 by 31/01/24 or 31-Jan-24.
        unusual = {o for o, found in possible.items() if o == "ymd" and found.style.pattern[:6] != "yy-MM-"}
        orders = sorted(possible, key=unusual.__contains__)
        found = possible[orders[0]]
        out[self._rows] = found.values[codes]
        notation = replace(self._notation, first_year=found.first_year)
        reading = self._reading(kind=Kind.DATE, date_format=found.style.java_pattern, notation=notation)
        reading = replace(reading, choices=tuple(orders), unusual=frozenset(unusual))
        if found.nanoseconds.any():
            nanoseconds = np.zeros(len(out), np.int64)
            nanoseconds[self._rows] = found.nanoseconds[codes]
            reading = replace(reading, nanoseconds=nanoseconds)
        if len(orders) == 1:
            return reading
        row = self._rows[(found.values != possible[orders[1]].values)[codes].argmax()]
        flags = " or ".join(f"--date-order {order}" for order in orders if order not in unusual)
        question = (
            f"{self._cite(row)} does not show which number is the day and which the month: give {flags}"
        )
        return replace(reading, question=question)

    # Labels

    def _as_labels(self, out: Floats) -> Reading:
        known = self._like.labels if self._like else ()
        doubtful = self._keep_markers_that_are_labels()
        rows = self._rows_without(self._markers.values())
        texts = self._texts if len(rows) == len(self._rows) else self._texts_in(rows)
        found, codes = arrays.distinct(quoting.from_fields(texts, self._quoted[rows]))
        labels = found.to_pylist()
        if _are_truth_values(labels) and not (self._quotes_text and self._quoted.any()):
            labels, codes = _merge(labels, codes, str.lower, known)
        elif not arrays.bytes_of(found).isascii():
            labels, codes = _merge(labels, codes, _plain_spelling, known)
        out[rows] = codes
        kind = self._options.kind or (Kind.STRING if arrays.is_free_text(found, len(codes)) else Kind.NOMINAL)
        reading = self._reading(kind=Kind.STRING if kind is Kind.RELATIONAL else kind, labels=labels)
        return replace(reading, doubtful=doubtful)

    def _keep_markers_that_are_labels(self) -> dict[str, str]:
        """Of what marks a gap among numbers, only some does so among words. Returns what is in doubt."""
        like, quoted, doubtful = self._like, self._quoted, {}
        in_quotes = bool(len(self._rows) and quoted[self._rows].all())
        for marker, rows in list(self._markers.items()):
            if not marker or marker in self._notation.na_values:
                continue
            bare = rows[~quoted[rows]] if self._quotes_text else rows
            is_label = like is not None and (marker in like.labels or (like.is_text and marker not in GAPS))
            if is_label or not len(bare) or marker not in GAPS | _DOUBTFUL:
                del self._markers[marker]
                continue
            self._markers[marker] = bare
            unlike_labels = (in_quotes and not quoted[bare].any()) or len(bare) < len(rows)
            if marker in GAPS or unlike_labels or (like and like.is_nominal):
                continue
            if not (len(self._rows) and _are_truth_values(self._texts.unique()[:7].to_pylist())):
                doubtful[marker] = (
                    f"{self._cite(bare[0])} may be a gap or a label: give --na {marker} if it is a gap, or "
                    f"--not-na {marker} if it is a label "
                    f"(--na {self._flag(marker)} speaks of this column only)"
                )
        return doubtful


@lru_cache
def _markers(na_values: tuple[str, ...], not_na: tuple[str, ...]) -> tuple[list[str], Texts, Mask]:
    """The words for gaps, also as Arrow's texts, and the bytes that end them."""
    words = sorted(GAPS_AMONG_VALUES.union(na_values).difference(not_na, [""]))
    return words, arrays.to_texts(words), byte_set(bytes(word.encode()[-1] for word in words))


def _are_measurements(labels: Texts, counts: Ints, numeric: Mask) -> bool:
    """Whether a column of numbers and words is meant as numbers, from its distinct texts and their counts."""
    data = arrays.bytes_of(labels)
    if b"." in data and b"," in data and arrays.matches(labels, r"^[-+]?\d+[.,]?\d*$").all():
        return True  # typed with both decimal marks
    spelled = arrays.take(labels, np.flatnonzero(numeric))
    words, word_share = len(labels) - len(spelled), counts[~numeric].sum() / counts.sum()
    few_words = words <= max(3, counts.sum() // 20)
    if arrays.matches(spelled, "[.,]").any():
        return bool(word_share < 0.2 or (few_words and (word_share < 0.5 or words < len(spelled))))
    repeated = len(spelled) <= min(_FEW_CODES, counts[numeric].sum() / 2)
    coded = repeated and counts[~numeric].sum() > 1 and word_share >= 0.05
    return bool(few_words and word_share < 0.5 and not coded and not arrays.matches(spelled, r"^0\d").any())


def _mostly_dates(readings: dict[str, dates.Dates], texts: Texts, codes: Ints) -> bool:
    """Codes such as 12-34-56 are sometimes dates by chance; those with a year in full are not."""
    valid = np.any([reading.valid for reading in readings.values()] or [np.zeros(len(texts), bool)], axis=0)
    share = (valid & arrays.matches(texts, r"\d{4}|[A-Za-z]{3}"))[codes].mean()
    return bool(share > 0.5 or valid[codes].mean() > 0.95)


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


def _plain_spelling(label: str) -> str:
    """Accents as one character, and ordinary spaces for those that web pages use."""
    return unicodedata.normalize("NFC", label).strip("\u00a0").replace("\u00a0", " ")

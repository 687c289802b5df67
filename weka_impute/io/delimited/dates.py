"""Dates and times as people write them, to milliseconds since 1970 and back."""

import re
from dataclasses import dataclass
from datetime import date

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.dates import MONTHS, date_fields, spell_fields
from weka_impute.table import DAY, Floats, Ints, Mask

_SHORT_MONTHS = [month[:3] for month in MONTHS]
_FIELD = f"[0-9]{{1,4}}|(?i:{'|'.join(MONTHS + _SHORT_MONTHS)})"
_CLOCK = (
    r"(?P<H>[0-9]{1,2})(?P<colon>:)(?P<m>[0-9]{2})(?::(?P<s>[0-9]{2})(?:\.(?P<S>[0-9]{1,9}))?)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?))?"
)
_DATE = (
    rf"^(?P<a>{_FIELD})(?P<ab>[-/. ]|\. )(?P<b>{_FIELD})(?P<bc>[-/. ]|[.,] )(?P<c>[0-9]{{1,4}})"
    rf"(?:(?P<gap>T|,? ){_CLOCK})?(?P<tail>)$"
)
# 20240706, 202407 or 20240706101500. With gaps in the column, pandas writes 20240706.0.
_COMPACT = (
    r"^(?P<a>[0-9]{4})(?P<ab>)(?P<b>[0-9]{2})(?P<bc>)(?:(?P<c>[0-9]{2})"
    rf"(?:(?P<gap>[T_ ]?){_CLOCK.replace('>:)', '>:?)').replace('(?::(', '(?::?(')})?)?(?P<tail>\.0)?$"
)
PLAUSIBLE_COMPACT = r"^(1[89]|20)\d\d(0[1-9]|1[0-2])([0-3]\d([T_ ].+|\d{4}|\d{6})?)?(\.0)?$"
_BIRTH = re.compile(r"birth|born|dob|d\.o\.b|bday|geburt|geboorte|naissance|nacimiento|nasci", re.IGNORECASE)
_YEARS_AHEAD = 20  # as in WEKA
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{3})?)?)?")


@dataclass(frozen=True)
class DateStyle:
    pattern: str  # Java's letters, but S may repeat up to nine times and the zone is apart
    zone: str = ""  # as the file spells it

    @property
    def java_pattern(self) -> str:
        """The pattern for an ARFF header, whose readers would put a two-digit year in another century."""
        pattern = re.sub("y+", "yyyy", re.sub("S+", "SSS", self.pattern)).removesuffix("'.0'")
        return pattern + ("XXX" if self.zone else "")


@dataclass(frozen=True, eq=False)
class Dates:
    """One way to read a column as dates."""

    style: DateStyle
    values: Floats
    nanoseconds: Ints
    valid: Mask
    first_year: int = 0  # of the hundred that its two-digit years stand for


def order_of(pattern: str) -> str:
    """
    >>> order_of("d MMM yyyy 'at' HH:mm")
    'dmy'
    """
    return "".join(dict.fromkeys(re.findall("[dMy]", re.sub("'[^']*'", "", pattern)))).lower()


def looks_like_date(text: str) -> bool:
    return re.match(_DATE, text) is not None


def looks_like_compact_date(text: str) -> bool:
    return re.match(PLAUSIBLE_COMPACT, text) is not None


def read_iso(texts: Texts) -> Dates | None:
    """The quick way, for ISO 8601 texts of one length and without a zone."""
    first, lengths = texts[0].as_py(), np.diff(arrays.offsets_of(texts))
    if not _ISO.fullmatch(first) or (lengths != len(first)).any():
        return None
    try:
        values = arrays.to_numpy(texts.cast(pa.timestamp("ms")), np.int64).astype(np.float64)
    except pa.ArrowInvalid:
        return None
    style = _style(first, "ymd", padded=True)
    return Dates(style, values, np.zeros(len(texts), np.int64), np.ones(len(texts), dtype=bool))


def readings(texts: Texts, name: str = "", first_year: int | None = None) -> dict[str, Dates]:
    """The texts as dates in each order of day, month and year that suits some of them.

    Without a `first_year` for two-digit years, they and the column's name show it; with 0, the name alone.

    >>> {order: dates.valid for order, dates in readings(arrays.to_texts(["1/2/2024", "13/2/2024"])).items()}
    {'dmy': array([ True,  True]), 'mdy': array([ True, False])}
    """
    texts = pc.utf8_trim_whitespace(texts)
    layouts = [_layout(text) for text in texts[:5].to_pylist()]
    parts, shaped = split(texts, layout := max(layouts, key=layouts.count))
    clock, nanoseconds, timely = _time_of_day(parts)
    # 1.2.10 is a version number.
    versions = parts["ab"].equals(".") & (parts["c"].lengths < 4) & (parts["a"].lengths < 4)
    shaped &= timely & ~(versions & ((parts["a"].lengths < 2) | (parts["b"].lengths < 2)))
    lengths = np.diff(arrays.offsets_of(texts))
    result = {}
    for order in ("ymd", "dmy", "mdy") if layout == _DATE else ("ymd",):
        year, month, day = (parts["abc"[order.index(letter)]] for letter in "ymd")
        short = np.unique(year.numbers[shaped & (year.lengths == 2)])
        first = first_year or _first_year(short[: len(short) * (first_year is None)], name)
        days, valid = _days(year, month, day, first)
        if (valid := valid & shaped).any():
            fullest = texts[int(np.argmax(lengths * valid))].as_py()
            padded = not ((month.lengths[valid] == 1) | (day.lengths[valid] == 1)).any()
            style = _style(fullest, order, padded)
            result[order] = Dates(
                style, (days * DAY + clock).astype(np.float64), nanoseconds, valid, first * bool(len(short))
            )
    return result


def _first_year(short: Ints, name: str) -> int:
    """The start of a hundred years in which these sorted two-digit years lie together, and not far ahead."""
    this_year, is_birth = date.today().year, _BIRTH.search(name) is not None
    if not len(short):
        return this_year - 99 + _YEARS_AHEAD * (not is_birth)
    gaps = np.diff(short, prepend=short[-1] - 100)  # before each
    oldest = int(((short - this_year - 1) % 100).argmin())  # if all lie in the past
    start = oldest if 3 * gaps[oldest] >= gaps.max() else int(gaps.argmax())
    span = 100 - int(gaps[start])
    latest = this_year - span if is_birth else this_year + _YEARS_AHEAD - span // 2
    first = latest - (latest - int(short[start])) % 100 - int(gaps[start] - 1) // 2
    return min(first, this_year - 99) if is_birth else first


def split(texts: Texts, layout: str) -> tuple[dict[str, "Part"], Mask]:
    """The groups of a regular expression in every text, and which texts match it."""
    found = pc.extract_regex(texts, layout)
    return {field.name: Part(found.field(field.name)) for field in found.type}, arrays.to_mask(
        found.is_valid()
    )


class Part:
    """One group of the layout in every text. It has few distinct values, so Python reads each of them."""

    def __init__(self, texts: Texts) -> None:
        found, self._codes = arrays.distinct(pc.fill_null(texts, arrays.scalar("")))
        self.texts: list[str] = found.to_pylist()

    def spread(self, values: list[int] | list[bool]) -> Ints:
        return np.array(values, dtype=np.int64)[self._codes]

    def equals(self, text: str) -> Mask:
        return self.spread([own.strip().lower() == text for own in self.texts]) > 0

    @property
    def lengths(self) -> Ints:
        return self.spread([len(text) for text in self.texts])

    @property
    def numbers(self) -> Ints:
        """An absent part is 0, and a month's name is negative."""
        return self.spread(
            [-1 - _SHORT_MONTHS.index(t[:3].title()) if t.isalpha() else int(t or 0) for t in self.texts]
        )


def _days(year: Part, month: Part, day: Part, first_year: int) -> tuple[Ints, Mask]:
    y, m, d = year.numbers, np.abs(month.numbers), day.numbers + (day.lengths == 0)
    valid = (y >= 0) & np.isin(year.lengths, (2, 4)) & (m >= 1) & (m <= 12) & (d >= 1) & (day.lengths <= 2)
    valid &= (month.lengths <= 2) | (month.numbers < 0)
    y = np.where(year.lengths == 2, first_year + (y - first_year) % 100, y)
    months = ((y - 1970) * 12 + m - 1).astype("datetime64[M]")
    first, following = (start.astype("datetime64[D]").astype(np.int64) for start in (months, months + 1))
    return first + d - 1, valid & (first + d <= following)


def _time_of_day(parts: dict[str, Part]) -> tuple[Ints, Ints, Mask]:
    """Milliseconds after midnight UTC, the nanoseconds beyond them, and whether the time exists."""
    hour, minute, second = (parts[letter].numbers for letter in "Hms")
    am, pm = parts["half"].equals("am"), parts["half"].equals("pm")
    valid = (hour < np.where(am | pm, 13, 24)) & (minute < 60) & (second < 60)
    hour = np.where(am | pm, hour % 12 + 12 * pm, hour)
    fraction = parts["S"].spread([int(text.ljust(9, "0")) for text in parts["S"].texts])
    offset = parts["zone"].spread([_offset(text) for text in parts["zone"].texts])
    return ((hour * 60 + minute) * 60 + second) * 1000 + fraction // 10**6 - offset, fraction % 10**6, valid


def _offset(zone: str) -> int:
    digits = re.sub("[^0-9]", "", zone).ljust(4, "0")
    return (int(digits[:2]) * 60 + int(digits[2:])) * (-60_000 if "-" in zone else 60_000)


def _layout(text: str) -> str:
    return _COMPACT if re.match(_COMPACT, text) else _DATE


def _style(example: str, order: str, padded: bool) -> DateStyle:
    found = re.match(_layout(example), example)
    assert found is not None
    tokens = []
    for letter, text in zip(order.replace("m", "M"), found.group("a", "b", "c"), strict=True):
        width = 0 if not text else len(text) if letter == "y" or text.isalpha() else 1 + padded
        tokens.append(letter * min(width, 4))
    pattern = tokens[0] + found["ab"] + tokens[1] + found["bc"] + tokens[2]
    if found["H"]:
        hour = ("h" if found["half"] else "H") * (len(found["H"]) if padded else 1)
        pattern += found["gap"].replace("T", "'T'") + hour + found["colon"] + "mm"
        pattern += found["colon"] + "ss" if found["s"] else ""
        pattern += "." + "S" * len(found["S"]) if found["S"] else ""
        pattern += found["half"][:-2] + "a" if found["half"] else ""
    return DateStyle(pattern + "'.0'" * bool(found["tail"]), found["zone"] or "")


def spell_like(values: Floats, order: str, examples: list[str]) -> Texts:
    """In the style of the fullest example. A midnight in summer time has the offset of summer time."""
    found = [re.match(_layout(text), text) for text in examples]
    padded = all(len(part or "") != 1 for match in found if match for part in match.group("a", "b", "c"))
    style = _style(max(examples, key=len), order, padded)
    texts = spell(values, style)
    for zone in sorted({match["zone"] for match in found if match and match["zone"]}):
        if style.zone and _offset(zone) != _offset(style.zone):
            rows = np.flatnonzero((values + _offset(zone)) % DAY == 0)
            texts = arrays.put(texts, rows, spell(values[rows], DateStyle(style.pattern, zone)))
    return texts


def iso_style(values: Floats, nanoseconds: Ints, zoned: bool = False) -> DateStyle:
    """The shortest ISO 8601 form that shows all of these dates; in UTC if they have a zone."""
    zone = "Z" * zoned
    digits = 9 if (nanoseconds % 1000).any() else 6 if nanoseconds.any() else 3 * (values % 1000 >= 1).any()
    if not digits and not zone and not (values % DAY).any():
        return DateStyle("yyyy-MM-dd")
    return DateStyle("yyyy-MM-dd HH:mm:ss" + ("." + "S" * digits if digits else ""), zone)


def spell(values: Floats, style: DateStyle, nanoseconds: Ints | int = 0) -> Texts:
    """
    >>> spell(np.array([0.0]), DateStyle("d MMM yy HH:mm", "+01:00")).to_pylist()
    ['1 Jan 70 01:00+01:00']
    """
    values = values + 15 * DAY * ("d" not in style.pattern)  # the nearest start of a month
    fields = date_fields(np.floor(values).astype(np.intp) + _offset(style.zone), julian_past=False)
    fields["S"] = (fields["S"] * 10**6 + nanoseconds) // 10 ** (9 - style.pattern.count("S"))
    texts = spell_fields(fields, style.pattern)
    return arrays.join(arrays.from_offsets(texts.buffer, np.append(0, texts.ends)), style.zone)

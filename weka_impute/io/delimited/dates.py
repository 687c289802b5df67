"""Dates and times as people write them, to milliseconds since 1970 and back."""

import re
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.dates import MONTHS, date_fields, spell_fields
from weka_impute.table import DAY, Floats, Ints, Mask

_SHORT_MONTHS = [month[:3] for month in MONTHS]
_FIELD = f"[0-9]{{1,4}}|(?i:{'|'.join(MONTHS + _SHORT_MONTHS)})"
_TIME = (
    r"(?:(?P<gap>T|,? )(?P<H>[0-9]{1,2}):(?P<m>[0-9]{2})(?::(?P<s>[0-9]{2})(?:\.(?P<S>[0-9]{1,9}))?)?"
    r"(?P<half> ?[AaPp][Mm])?(?P<zone> ?(?:Z|UTC|GMT|[+-][0-9]{2}(?::?[0-9]{2})?))?)?$"
)
_DATE = rf"^(?P<a>{_FIELD})(?P<ab>[-/. ]|\. )(?P<b>{_FIELD})(?P<bc>[-/. ]|[.,] )(?P<c>[0-9]{{1,4}}){_TIME}"
_COMPACT = rf"^(?P<a>[0-9]{{4}})(?P<ab>)(?P<b>[0-9]{{2}})(?P<bc>)(?P<c>[0-9]{{2}}){_TIME}"
_ISO = re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}([T ][0-9]{2}:[0-9]{2}(:[0-9]{2}(\.[0-9]{3})?)?)?")


@dataclass(frozen=True)
class DateStyle:
    pattern: str  # Java's letters, but S may repeat up to nine times and the zone is apart
    zone: str = ""  # as the file spells it

    @property
    def java_pattern(self) -> str:
        """The pattern for an ARFF header, whose readers would put a two-digit year in another century."""
        pattern = re.sub("y+", "yyyy", re.sub("S+", "SSS", self.pattern))
        return pattern + ("XXX" if self.zone else "")


@dataclass(frozen=True, eq=False)
class Dates:
    """One way to read a column as dates."""

    style: DateStyle
    values: Floats
    nanoseconds: Ints
    valid: Mask


def order_of(pattern: str) -> str:
    """
    >>> order_of("d MMM yyyy 'at' HH:mm")
    'dmy'
    """
    return "".join(dict.fromkeys(re.findall("[dMy]", re.sub("'[^']*'", "", pattern)))).lower()


def looks_like_date(text: str) -> bool:
    return re.match(_DATE, text) is not None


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


def readings(texts: Texts, compact: bool = False) -> dict[str, Dates]:
    """The texts as dates in each order of day, month and year that suits some of them.

    >>> {order: dates.valid for order, dates in readings(arrays.to_texts(["1/2/2024", "13/2/2024"])).items()}
    {'dmy': array([ True,  True]), 'mdy': array([ True, False])}
    """
    texts = pc.utf8_trim_whitespace(texts)
    layout = _layout(texts[0].as_py()) if compact else _DATE
    found = pc.extract_regex(texts, layout)
    shaped = arrays.to_mask(found.is_valid())
    parts = {field.name: _Part(found.field(field.name)) for field in found.type}
    clock, nanoseconds, timely = _time_of_day(parts)
    # 1.2.10 is a version number.
    versions = parts["ab"].equals(".") & (parts["c"].lengths < 4) & (parts["a"].lengths < 4)
    shaped &= timely & ~(versions & ((parts["a"].lengths < 2) | (parts["b"].lengths < 2)))
    lengths = np.diff(arrays.offsets_of(texts))
    result = {}
    for order in ("ymd", "dmy", "mdy"):
        year, month, day = (parts["abc"[order.index(letter)]] for letter in "ymd")
        days, valid = _days(year, month, day)
        if (valid := valid & shaped).any():
            fullest = texts[int(np.argmax(lengths * valid))].as_py()
            padded = not ((month.lengths[valid] == 1) | (day.lengths[valid] == 1)).any()
            style = _style(fullest, order, padded)
            result[order] = Dates(style, (days * DAY + clock).astype(np.float64), nanoseconds, valid)
    return result


class _Part:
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


def _days(year: _Part, month: _Part, day: _Part) -> tuple[Ints, Mask]:
    y, m, d = year.numbers, np.abs(month.numbers), day.numbers
    valid = (y >= 0) & np.isin(year.lengths, (2, 4)) & (m >= 1) & (m <= 12) & (d >= 1) & (day.lengths <= 2)
    valid &= (month.lengths <= 2) | (month.numbers < 0)
    y = np.where(year.lengths == 2, y + np.where(y < 69, 2000, 1900), y)
    months = ((y - 1970) * 12 + m - 1).astype("datetime64[M]")
    first, following = (start.astype("datetime64[D]").astype(np.int64) for start in (months, months + 1))
    return first + d - 1, valid & (first + d <= following)


def _time_of_day(parts: dict[str, _Part]) -> tuple[Ints, Ints, Mask]:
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
        width = len(text) if letter == "y" or text.isalpha() else 1 + padded
        tokens.append(letter * min(width, 4))
    pattern = tokens[0] + found["ab"] + tokens[1] + found["bc"] + tokens[2]
    if found["gap"]:
        hour = ("h" if found["half"] else "H") * (len(found["H"]) if padded else 1)
        pattern += found["gap"].replace("T", "'T'") + hour + ":mm" + (":ss" if found["s"] else "")
        pattern += "." + "S" * len(found["S"]) if found["S"] else ""
        pattern += found["half"][:-2] + "a" if found["half"] else ""
    return DateStyle(pattern, found["zone"] or "")


def style_like(examples: list[str], order: str) -> DateStyle:
    """The style of the fullest of these dates."""
    found = [re.match(_layout(text), text) for text in examples]
    padded = all(len(part) > 1 for date in found if date for part in date.group("a", "b", "c"))
    return _style(max(examples, key=len), order, padded)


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
    fields = date_fields(np.floor(values).astype(np.intp) + _offset(style.zone), julian_past=False)
    fields["S"] = (fields["S"] * 10**6 + nanoseconds) // 10 ** (9 - style.pattern.count("S"))
    texts = spell_fields(fields, style.pattern)
    return arrays.join(arrays.from_offsets(texts.buffer, np.append(0, texts.ends)), style.zone)

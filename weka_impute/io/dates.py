"""Dates as milliseconds since 1970, to and from text in the patterns of Java's SimpleDateFormat.

As in WEKA, impossible dates are refused, days before October 1582 are Julian, and a two-digit year lies
between 80 years ago and 20 years ahead. Names are English and the zone is UTC unless the text gives one.
Unusual patterns (weeks, eras, days of the year) and zone names such as EST go to Java itself.
"""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io.spans import Positions, Spans
from weka_impute.table import DAY, Floats, Mask

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
NAMES = {"M": MONTHS, "a": ["AM", "PM"]}
NAMES["E"] = [f"{day}day" for day in ("Thurs", "Fri", "Satur", "Sun", "Mon", "Tues", "Wednes")]  # from 1970
RANGES = {"M": (1, 12), "d": (1, 31), "H": (0, 23), "k": (1, 24), "K": (0, 11), "h": (1, 12)}
RANGES |= {"m": (0, 59), "s": (0, 59), "S": (0, 999), "y": (1, 200_000)}
_PART = re.compile(r"(([A-Za-z])\2*)|((?:'[^']*'|[^A-Za-z'])+)")
# Java ignores whatever follows the date. That is safe only where it says nothing, as in "T00:00:00Z".
_EMPTY_TAIL = re.compile(r"[\s0T:.,+]*(Z|UTC|GMT)?\s*")
_FIRST_GREGORIAN_DAY = -141_427


@dataclass(frozen=True)
class Part:
    letter: str = ""  # empty for literal text
    width: int = 0
    literal: str = ""

    @property
    def is_number(self) -> bool:
        return self.letter in RANGES and not (self.letter == "M" and self.width > 2)


@lru_cache(maxsize=256)
def parts_of(pattern: str) -> tuple[Part, ...] | None:
    """The fields and literals of a pattern, or None if only Java can follow it."""
    found = _PART.findall(pattern)
    letters = "".join(letter for _, letter, _ in found)
    if (
        pattern.count("'") % 2
        or "XXXX" in [run[:4] for run, _, _ in found]
        or re.search("[^GyYMLwWDdFEuaHkKhmsSzZX]", letters)
    ):
        raise ImputeError(
            f"{pattern!r} is not a Java date pattern: use letters as in yyyy-MM-dd'T'HH:mm:ss, "
            "with other letters in single quotes"
        )
    roles = re.sub("[zZX]", "Z", re.sub("[HkKh]", "H", letters))
    if (
        not roles
        or re.search("[GYLwWDFu]", roles)
        or len(set(roles)) < len(roles)
        or "zzzz" in pattern
        or ("a" in letters and not set("hK") & set(letters))
        or ("E" in letters and not set("yMd") <= set(letters))
    ):
        return None
    return tuple(Part(letter, len(run), re.sub("'('?)", r"\1", text)) for run, letter, text in found)


def check_pattern(pattern: str) -> None:
    """Raise an ImputeError unless Java would accept the pattern."""
    parts_of(pattern)


def iso_pattern(millis: Floats, zoned: bool = False) -> str:
    """The shortest ISO 8601 pattern that loses nothing of these dates."""
    whole = np.round(millis[np.isfinite(millis)])
    if not zoned and not (whole % DAY).any():
        return "yyyy-MM-dd"
    return "yyyy-MM-dd'T'HH:mm:ss" + ".SSS" * bool((whole % 1000).any()) + "XXX" * zoned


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


def format_dates(millis: Iterable[float], pattern: str) -> list[str]:
    """The texts of finite dates.

    >>> format_dates([86_400_000], "EEE, d MMM yyyy hh:mm a")
    ['Fri, 2 Jan 1970 12:00 AM']
    """
    return format_spans(np.fromiter(millis, np.float64), pattern).texts()


def format_spans(millis: Floats, pattern: str) -> Spans:
    whole = np.round(millis).astype(np.intp)
    if len(whole) and parts_of(pattern) is None:
        from weka_impute.bridge import dates

        return Spans.of(dates.format_dates(whole.tolist(), pattern))
    return spell_fields(date_fields(whole), pattern)


def date_fields(millis: Positions, julian_past: bool = True) -> dict[str, Positions]:
    """The value of each pattern letter."""
    days, time = np.divmod(millis, DAY)
    hour = time // 3_600_000
    fields = dict(zip("yMd", calendar_date(days, julian_past), strict=True))
    fields |= {"H": hour, "k": (hour - 1) % 24 + 1, "K": hour % 12, "h": (hour - 1) % 12 + 1, "a": hour // 12}
    return fields | {"m": time // 60_000 % 60, "s": time // 1000 % 60, "S": time % 1000, "E": days % 7}


def spell_fields(fields: dict[str, Positions], pattern: str) -> Spans:
    if not (count := len(fields["y"])):
        return Spans.of([])
    return Spans.beside(*(_spell_part(part, fields, count) for part in parts_of(pattern) or ()))


def _spell_part(part: Part, fields: dict[str, Positions], count: int) -> Spans:
    if part.letter not in fields:
        return Spans.repeated({"z": "UTC", "Z": "+0000", "X": "Z"}.get(part.letter, part.literal), count)
    values = fields[part.letter]
    if not part.is_number:
        names = (name if part.width > 3 else name[:3] for name in NAMES[part.letter])
        return Spans.of(names).take(values - (part.letter == "M"))
    if part.letter == "y" and part.width == 2:
        values = values % 100
    if np.ptp(values) < 1000:  # a short range needs no sorting
        numbers, values = np.arange(values.min(), values.max() + 1), values - values.min()
    else:
        numbers, values = np.unique(values, return_inverse=True)
    return Spans.of(f"{number:0{part.width}}" for number in numbers.tolist()).take(values)


def parse_dates(texts: Sequence[str] | Spans, pattern: str) -> Floats:
    """Milliseconds since 1970, and NaN for each text that is no real date in the pattern.

    >>> parse_dates(["2 Jan 1970", "30 Feb 1970"], "d MMM yyyy").tolist()
    [86400000.0, nan]
    """
    spans = texts if isinstance(texts, Spans) else Spans.of(texts)
    parts = parts_of(pattern)
    millis, for_java = np.full(len(spans), np.nan), np.ones(len(spans), bool)
    if parts and len(spans.buffer):
        scanner = _Scanner(spans)
        millis, for_java = scanner.dates(parts), scanner.names_zone
    if for_java.any() and len(spans.buffer):
        from weka_impute.bridge import dates

        millis[for_java] = dates.parse_dates(spans.take(for_java).texts(), pattern)
    return millis


def _full_year(fields: dict[str, Positions]) -> Positions:
    year, month, day = calendar_date(np.array([np.datetime64("today").astype(np.intp)]))
    later_in_year = fields["M"] * 32 + fields["d"] > month * 32 + day
    first = year - 79 - later_in_year
    return first + (fields["y"] - first) % 100


class _Scanner:
    """Walks through all the texts in step, each with a cursor of its own."""

    def __init__(self, texts: Spans) -> None:
        self.buffer, self.at, self.ends = texts.buffer, texts.starts.copy(), texts.ends
        self.everywhere = np.ones(len(texts), bool)
        self.fits = self.everywhere.copy()
        self.names_zone, self.short_year = ~self.everywhere, ~self.everywhere

    def dates(self, parts: tuple[Part, ...]) -> Floats:
        fields = {letter: np.full(len(self.at), start) for letter, start in (("y", 1970), ("M", 1), ("d", 1))}
        for part, following in zip(parts, (*parts[1:], Part()), strict=True):
            if part.letter:
                fields[part.letter] = self.field(part, abutting=following.is_number)
            else:
                self.fits &= self.accept(part.literal, self.everywhere)
        if len(left := np.flatnonzero(self.fits & (self.at < self.ends))):
            tails = Spans(self.buffer, self.at, self.ends - self.at).take(left).texts()
            self.fits[left] = [bool(_EMPTY_TAIL.fullmatch(tail)) for tail in tails]
        if self.short_year.any():
            fields["y"] = np.where(self.short_year, _full_year(fields), fields["y"])
        days = day_number(fields["y"], fields["M"], fields["d"])
        self.fits &= (fields["y"] > 0) & (calendar_date(days)[2] == fields["d"])
        if "E" in fields:
            self.fits &= fields["E"] == days % 7
        get = fields.get
        hour = get("H", 0) + get("k", 0) % 24 + get("K", 0) + get("h", 0) % 12 + 12 * get("a", 0)
        minutes = 60 * hour + get("m", 0) - get("z", 0) - get("Z", 0) - get("X", 0)
        return np.where(self.fits, days * DAY + (60 * minutes + get("s", 0)) * 1000 + get("S", 0), np.nan)

    def field(self, part: Part, abutting: bool) -> Positions:
        start = self.at.copy()
        while (blank := ((byte := self.peek()) == ord(" ")) | (byte == ord("\t"))).any():
            self.at += blank
        if part.letter in "zZX":
            return self.offset(part)
        if not part.is_number:
            return self.name(NAMES[part.letter]) + (part.letter == "M")
        limit = np.minimum(self.ends, start + part.width) if abutting else self.ends
        value, digits = self.number(limit)
        low, high = RANGES[part.letter]
        if part.letter == "y":
            self.short_year, low = (digits == 2) & (part.width <= 2), 0
        self.fits &= (digits > 0) & (value >= low) & (value <= high)
        return value

    def peek(self, ahead: int = 0) -> np.ndarray:
        """The next byte of each text, and 0 at its end."""
        at = self.at + ahead if ahead else self.at
        return self.buffer.take(at, mode="clip") * (at < self.ends)

    def accept(self, text: str, among: Mask, any_case: bool = False) -> Mask:
        """Step over `text` wherever it comes next."""
        found, wanted = among.copy(), (text.lower() if any_case else text).encode()
        for ahead, byte in enumerate(wanted):
            found &= (self.peek(ahead) | 32 * any_case) == byte
            if not found.any():
                break
        self.at += len(wanted) * found
        return found

    def number(self, limit: Positions) -> tuple[Positions, Positions]:
        value, start = np.zeros_like(self.at), self.at.copy()
        for _ in range(12):
            digit = self.buffer.take(self.at, mode="clip") - np.uint8(ord("0"))
            more = (digit < 10) & (self.at < limit)
            if not more.any():
                break
            value = value * 10 + digit if more.all() else np.where(more, value * 10 + digit, value)
            self.at += more
        return value, self.at - start

    def name(self, names: list[str]) -> Positions:
        index = np.full(len(self.at), -1)
        for position, name in enumerate(names):
            found = self.accept(name[:3], index < 0, any_case=True)
            self.accept(name[3:], found, any_case=True)
            index[found] = position
        self.fits &= index >= 0
        return index

    def offset(self, part: Part) -> Positions:
        """Minutes ahead of UTC."""
        iso = part.letter == "X"
        gmt = self.accept("GMT", self.everywhere & (not iso), any_case=True)
        utc = self.accept("Z" if iso else "UTC", ~gmt)
        sign = self.accept("+", ~utc).astype(np.intp)
        sign -= self.accept("-", ~utc & (sign == 0))
        signed = sign != 0
        if not iso:
            self.names_zone = self.fits & ~(gmt | utc | signed) & (self.peek() >= ord("A"))
        hours, digits = self.number(np.minimum(self.ends, self.at + 2 * signed))
        sound = ((digits == 2) | (gmt & (digits == 1))) & (hours < 24)
        minutes = np.zeros_like(hours)
        if not iso or part.width > 1:
            needs_colon = signed & (gmt | (iso and part.width == 3))
            sound &= self.accept(":", needs_colon) == needs_colon
            minutes, digits = self.number(np.minimum(self.ends, self.at + 2 * signed))
            sound &= (digits == 2) & (minutes < 60)
        self.fits &= np.where(signed, sound, gmt | utc)
        return sign * (60 * hours + minutes)

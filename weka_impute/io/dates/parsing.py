"""Text to dates.

As in WEKA, impossible dates are refused, days before October 1582 are Julian, and a two-digit year lies
between 80 years ago and 20 years ahead. Names are English and the zone is UTC unless the text gives one.
Unusual patterns (weeks, eras, days of the year) and zone names such as EST go to Java itself.
"""

import re
from collections.abc import Sequence

import numpy as np

from weka_impute.io.dates.calendar import calendar_date, day_number
from weka_impute.io.dates.patterns import NAMES, RANGES, Part, parts_of
from weka_impute.io.spans import Positions, Spans
from weka_impute.table import DAY, Floats, Mask

# Java ignores whatever follows the date. That is safe only where it says nothing, as in "T00:00:00Z".
_EMPTY_TAIL = re.compile(r"[\s0T:.,+]*(Z|UTC|GMT)?\s*")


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

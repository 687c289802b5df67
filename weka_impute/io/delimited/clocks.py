"""Durations and times of day, such as 1:05:30, to seconds and back."""

import re

import numpy as np

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.delimited.dates import split
from weka_impute.table import Floats, Mask, Notation

_HOUR, _DAY = 3600, 86_400
_CLOCK = (
    r"^(?P<sign>-)?(?:(?P<days>[0-9]{1,5}) days? )?(?P<a>[0-9]{1,5}):(?P<b>[0-5][0-9])(?::(?P<c>[0-5][0-9]))?"
    r"(?:\.(?P<fraction>[0-9]{1,9}))?(?P<half> ?[AaPp][Mm])?$"
)


def looks_like_clock(text: str) -> bool:
    return re.match(_CLOCK, text) is not None


def read(texts: Texts, fitted: Notation | None) -> tuple[Floats, Mask, Notation]:
    """The seconds, which texts are times, and the notation: as at fit, or else as the texts show it.

    >>> read(arrays.to_texts(["59:30", "1:02:10.5"]), None)[0]
    array([3570. , 3730.5])
    """
    parts, valid = split(texts, _CLOCK)
    a, b, c = (parts[name].numbers for name in "abc")
    is_short, am, pm = parts["c"].lengths == 0, parts["half"].equals("am"), parts["half"].equals("pm")
    fraction = parts["fraction"].numbers / 10.0 ** parts["fraction"].lengths
    # 10:30 is minutes and seconds beside 45:10, 10:30.5 or 1:02:10.
    beside_few_hours = not is_short.all() and a[~is_short].max() < min(10, a[is_short].max(initial=0))
    by_minutes = (is_short & ((a > 24) | (parts["fraction"].lengths > 0))).any() or beside_few_hours
    clock = (fitted and fitted.clock) or ("m:s" if by_minutes and not (am | pm).any() else "h:m")
    hours = np.where(am | pm, a % 12 + 12 * pm, a) + 24 * parts["days"].numbers
    seconds = np.where(is_short & (clock == "m:s"), 60 * a + b, _HOUR * hours + 60 * b + c) + fraction
    seconds *= 1 - 2 * parts["sign"].lengths
    notation = Notation(clock=clock, day_start=fitted.day_start if fitted else _day_start(seconds))
    return seconds + _DAY * ((seconds >= 0) & (seconds < notation.day_start)), valid, notation


def _day_start(seconds: Floats) -> int:
    """Bedtimes lie around midnight, and their mean is not noon. Their day starts in their longest pause."""
    times = np.unique(seconds)
    pauses = np.diff(times, prepend=times[-1] - _DAY)
    at = int(pauses.argmax())
    runs_past_midnight = times[0] >= 0 and 0 < pauses[0] < 4 * _HOUR and pauses[at] > 8 * _HOUR
    return int(times[at] - pauses[at] / 2) if runs_past_midnight else 0


def spell_like(values: Floats, notation: Notation, examples: list[str]) -> Texts:
    """Times with the fields, the padding and the decimals of the examples.

    >>> spell_like(np.array([3730.4]), Notation(clock="h:m"), ["9:00 AM"]).to_pylist()
    ['1:02 AM']
    """
    found = [match for text in examples or ["00:00:00"] if (match := re.match(_CLOCK, text))]
    longest = max(found, key=lambda match: len(match[0]))
    width = min(2, *(len(match["a"]) for match in found))
    places = max(len(match["fraction"] or "") for match in found)
    has_long = any(match["c"] for match in found)
    by_minutes = notation.clock == "m:s" and not all(match["c"] for match in found)
    unit = 10.0**-places if has_long or by_minutes else 60

    def spell(value: float) -> str:
        minutes, seconds = divmod(round(abs(value), places), 60)
        hours, minute = divmod(int(minutes), 60)
        second = f":{seconds:0{2 + places + bool(places)}.{places}f}"
        if by_minutes and not (hours and has_long):
            return f"{int(minutes):0{width}}{second}"
        days, half = f"{hours // 24} days " if longest["days"] else "", longest["half"] or ""
        hours = hours % 24 if days or half or notation.day_start else hours
        if half:
            letter = "AP"[hours >= 12]
            hours, half = (
                (hours - 1) % 12 + 1,
                half[:-2] + (letter if half.isupper() else letter.lower()) + half[-1],
            )
        return f"{days}{hours:0{width}}:{minute:02}{second * has_long}{half}"

    distinct, codes = np.unique(np.round(values / unit) * unit, return_inverse=True)
    return arrays.take(arrays.to_texts(["-" * (x < 0) + spell(x) for x in distinct.tolist()]), codes)

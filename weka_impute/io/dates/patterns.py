"""The parts of a date pattern."""

import re
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.table import DAY, Floats

MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
NAMES = {"M": MONTHS, "a": ["AM", "PM"]}
NAMES["E"] = [f"{day}day" for day in ("Thurs", "Fri", "Satur", "Sun", "Mon", "Tues", "Wednes")]  # from 1970
RANGES = {"M": (1, 12), "d": (1, 31), "H": (0, 23), "k": (1, 24), "K": (0, 11), "h": (1, 12)}
RANGES |= {"m": (0, 59), "s": (0, 59), "S": (0, 999), "y": (1, 200_000)}
_PART = re.compile(r"(([A-Za-z])\2*)|((?:'[^']*'|[^A-Za-z'])+)")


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

"""What the package raises when the user has something to put right.

Messages are written with the command line's flags. A Python program reads them with its own keywords.
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

_RENAMED = {"class": "class_column", "na": "na_values", "type": "types"}
_SAME = (
    "block|columns|date-order|decimal-mark|empty-rows|encoding|engine|folds|grid-rules|header-line|"
    "header-rows|ignore|max-donors|max-rows|not-na|ratio|separator|sheet"
)
_WORDS = (
    "and|as|chooses|for|goes|if|is|must|names|or|says|takes|to|would"  # that follow a flag, and are no value
)
_VALUE = rf"""(?:'[^']*'|"'")+|[.,](?= )|(?!(?:{_WORDS})\b)[\w@%+=/.:,-]*[\w%]"""
# Not in the text that names a method, which has flags in Python too, nor right after its own keyword.
_BEFORE = r"(?<![^ (])(?<!irssi )(?<!irmi )(?<!_column \()"
_FLAG = re.compile(rf"{_BEFORE}--({'|'.join(_RENAMED)}|{_SAME})(?![\w-])(?: ({_VALUE}))?")
_flag_speakers: list[None] = []  # not a context variable, which threads would not inherit


@contextmanager
def speaking_flags() -> Iterator[None]:
    """Meanwhile, messages keep their flags."""
    _flag_speakers.append(None)
    try:
        yield
    finally:
        _flag_speakers.pop()


def _keyword(match: re.Match[str]) -> str:
    flag, name = match[1], _RENAMED.get(match[1], match[1].replace("-", "_"))
    if match[2] is None:
        return f"{name}="
    (value,) = shlex.split(match[2])
    column, _, rest = value.rpartition("=")
    if column and flag in ("na", "not-na", "type"):
        return f"{name}={ {column: rest}!r}"
    return f"{name}={value if value.isdigit() else repr(value)}"


class _Message(Exception):
    def __str__(self) -> str:
        """
        >>> print(ImputeError("give --na dose=0 or --header-line 2, or name it with --ignore"))
        give na_values={'dose': '0'} or header_line=2, or name it with ignore=
        """
        text = super().__str__()
        if _flag_speakers or "in Python" in text:
            return text
        spelt = _FLAG.sub(_keyword, text)
        return text if re.search("(^| )--[a-z]", spelt) else spelt  # never half and half


class ImputeError(_Message, ValueError):
    """Bad input or settings. The message names the place and the remedy, and is shown as it is."""


class ImputeWarning(_Message, UserWarning):
    """The work was done as asked, but the result is probably not what the user wants."""


class NotApplicableWarning(ImputeWarning):
    """Gaps were filled in rows where the column is never observed, and so may not apply."""

"""What the package raises when the user has something to put right.

Messages are written with the command line's flags. A Python program reads them with its own keywords.
"""

import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager

_RENAMED = {
    "class": "class_column",
    "classifier": "classifiers",
    "method": "methods",
    "na": "na_values",
    "type": "types",
}
_SAME = (
    "block|columns|cost|data|date-order|decimal-mark|empty-rows|encoding|engine|epochs|epsilon|fills|folds|"
    "grid-[a-z]+|group|header-line|header-rows|hidden|ignore|inapplicable|iterations|max-donors|"
    "max-rows|mechanism|not-na|ratio|rule|separator|sets|sheet|time|trust"
)
_PHRASES = {
    "trusted": "trusted=True",
    "past-only": "past_only=True",
    "save": "save()",
    "model": "transform_file()",
}
# Words that follow a flag, and are no value.
_WORDS = "and|as|can|chooses|fixes|for|goes|if|is|must|names|or|says|takes|to|would"
_VALUE = rf"""(?:'[^']*'|"'")+|[.,](?= )|(?!(?:{_WORDS})[ .])[\w@%+=/.:,-]*[\w%]"""
# Not in the text that names a method, which has flags in Python too.
_START = r"(?<![^ (])(?<!irssi )(?<!irmi )--"
_FLAG = re.compile(rf"{_START}({'|'.join(_RENAMED)}|{_SAME})(?![\w-])(?: ({_VALUE}))?")
_PHRASE = re.compile(rf"{_START}({'|'.join(_PHRASES)})(?![\w-])")
_IN_WEKA = {"class": "-c", "columns": "-R", "epochs": "-num-epochs"}
_speakers: list[bool] = []  # whether each is WEKA; not a context variable, which threads would not inherit


@contextmanager
def speaking_flags(of_weka: bool = False) -> Iterator[None]:
    """Meanwhile, messages keep their flags, or have those that WEKA's filters take."""
    _speakers.append(of_weka)
    try:
        yield
    finally:
        _speakers.pop()


def _weka_flag(match: re.Match[str]) -> str:
    if match[1] == "na":
        return "the injector Values"
    return _IN_WEKA.get(match[1], f"-{match[1]}") + (f" {match[2]}" if match[2] else "")


def _keyword(match: re.Match[str]) -> str:
    flag, name = match[1], _RENAMED.get(match[1], match[1].replace("-", "_"))
    if match[2] is None:
        return f"{name}="
    (value,) = shlex.split(match[2])
    column, _, rest = value.rpartition("=")
    if column and flag in ("na", "not-na", "type"):
        return f"{name}={ {column: rest}!r}"
    if flag == "trust":
        return f"{name}={[value]!r}"
    return f"{name}={value if value.lstrip('-').isdigit() else repr(value)}"


def spoken(text: str) -> str:
    """The text as it is on the command line, and elsewhere with WEKA's flags or Python's keywords.

    >>> print(spoken("give --na dose=0 or --header-line 2, or name it with --ignore"))
    give na_values={'dose': '0'} or header_line=2, or name it with ignore=
    """
    if _speakers:
        return _FLAG.sub(_weka_flag, text) if _speakers[-1] else text
    spelt = _PHRASE.sub(lambda match: _PHRASES[match[1]], _FLAG.sub(_keyword, text))
    return text if re.search(f"{_START}[a-z]", spelt) else spelt  # never half and half


class _Message(Exception):
    def __str__(self) -> str:
        return spoken(super().__str__())


class ImputeError(_Message, ValueError):
    """Bad input or settings. The message names the place and the remedy, and is shown as it is."""


class ImputeWarning(_Message, UserWarning):
    """The work was done as asked, but the result is probably not what the user wants."""


class NotApplicableWarning(ImputeWarning):
    """Gaps were filled in rows where the column is never observed, and so may not apply."""

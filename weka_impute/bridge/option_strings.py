"""WEKA's option strings, taken apart without the JVM."""

import re

from weka_impute.common import limits
from weka_impute.errors import ImputeError
from weka_impute.options import check_decoded

_WORD = re.compile(r'"((?:[^"\\]|\\.)*)"|(\S+)', re.DOTALL)
_ESCAPE = re.compile(r"""\\(u001E|[\\'"%tnr])""")
_CONTROLS = {"t": "\t", "n": "\n", "r": "\r", "u001E": "\x1e"}


def split_options(text: str) -> list[str]:
    r"""Words between blanks; double quotes group words, and inside them a backslash escapes.

    >>> split_options(r'-B "trees.M5P -M 4" -values "\"a b\" c"')
    ['-B', 'trees.M5P -M 4', '-values', '"a b" c']
    """
    check_decoded(text)
    if "\\" * 2**limits.NESTING in text or text.split().count("--") > limits.NESTING:
        raise ImputeError(f"the options are {limits.TOO_DEEP}")
    words = []
    for match in _WORD.finditer(text):
        quoted, bare = match.groups()
        if bare and bare.startswith('"'):
            raise ImputeError(f'the quote before {bare[1:40]!r} is never closed: add a closing "')
        words.append(bare or _ESCAPE.sub(lambda escape: _CONTROLS.get(escape[1], escape[1]), quoted))
    return words

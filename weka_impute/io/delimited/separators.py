"""Which character stands between the cells."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from weka_impute.common import limits
from weka_impute.errors import ImputeError
from weka_impute.io.delimited.fields import Fields, unquoted
from weka_impute.io.delimited.numbers import looks_numeric

SAMPLE_LINES = 50
EXCEL_LINE = re.compile(rb'"?sep=([^\r\n"])"?[,;\t]*(?:\r\n?|\n)')
_CANDIDATES = "\t;,|"  # the first wins a tie: commas occur inside cells, and tabs do not
_NAMES = {"tab": "\t", "\\t": "\t", "space": " ", "comma": ",", "semicolon": ";"}


def is_remark(cells: list[str]) -> bool:
    """A comment, a code fence, Excel's sep= line or DOS's end of file. `#` alone is a column's name."""
    alone = not any(cells[1:])
    return cells[0].startswith(("```", "\x1a", "sep=", "#")) if alone else cells[0].startswith("##")


def find_separator(data: bytes, given: str | None, name: str = "the file") -> str:
    """The candidate that cuts most of the first lines into the same number of cells.

    >>> find_separator(b"Prices, 2024\\nitem;price\\ntea;1,5\\nmilk;0,9\\n", None)
    ';'
    """
    if given is not None:
        separator = _NAMES.get(given.lower(), given)
        if len(separator.encode()) != 1 or separator in '"\r\n':
            raise ImputeError(f"--separator must be tab, space or one ASCII character, not {given!r}")
        return separator
    if (declared := EXCEL_LINE.match(data)) and declared[1].isascii():
        return declared[1].decode()
    lines = [found[0] for found in islice(re.finditer(rb"(?m)^[^#\r\n][^\r\n]*|(?<=\r)[^\r\n]+", data), 200)]
    for line in lines:
        if len(line) >= limits.COLUMNS and b'"' not in line:  # before cutting it takes gigabytes
            limits.check_columns(max(line.count(byte) for byte in _CANDIDATES.encode()) + 1, name)
    sample = b"\n".join(lines[:SAMPLE_LINES]) or data[:10_000]
    scores = {separator: _agreement(sample, separator) for separator in _CANDIDATES}
    best = max(scores, key=scores.__getitem__)
    if scores[best][0]:
        return best
    return " " if _is_aligned([line.decode().strip() for line in lines]) else ","


def _is_aligned(lines: list[str]) -> bool:
    """Whether spaces set numbers apart. R's header has one name too few."""
    counts = Fields("\n".join(lines).encode(), " ").counts.tolist()
    even = len(set(counts[1:])) == 1 and counts[0] > 1 and counts[1] - counts[0] in (0, 1)
    return even and any(map(looks_numeric, lines[-1].split()))


def _agreement(sample: bytes, separator: str) -> tuple[int, int]:
    """How many lines have the commonest number of cells, and how many cells are properly quoted."""
    if separator.encode() not in sample:
        return 0, 0
    fields = Fields(sample, separator)
    counts = fields.counts.tolist()
    cut = Counter(count for count in counts if count > 1)
    # A single column may have the character in a few of its cells.
    if not cut or (counts[0] == 1 and 2 * counts.count(1) > len(counts) and counts[-2:].count(1)):
        return 0, 0
    return max(cut.values()), int(unquoted(fields.between(np.arange(sum(counts))))[1].sum())

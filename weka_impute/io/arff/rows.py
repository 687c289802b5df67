"""Sorts the words of the data section into dense and sparse rows, their cells and their weights."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from weka_impute.io.arff.words import InvalidLine, split_words, unquote
from weka_impute.io.spans import Positions, Spans
from weka_impute.table import Mask

BLOCK_BYTES = 1 << 19  # small enough for the processor's cache, large enough to keep NumPy busy

_LINE_END = re.compile(rb"\r\n?|\n")
_OPEN, _CLOSE = b"{}"


@dataclass(frozen=True)
class Rows:
    """The cells that a block of lines spells out, in order. A sparse row omits its zeros."""

    cells: Spans
    columns: Positions
    counts: Positions  # of the cells of each row
    starts: Positions  # of each row in the text
    sparse: Mask
    weighted: Mask
    weights: Spans

    @property
    def row_numbers(self) -> Positions:
        return np.repeat(np.arange(len(self.counts)), self.counts)


def block_ranges(data: bytes, start: int) -> Iterator[tuple[int, int]]:
    """Ranges of whole lines."""
    while start < len(data):
        line_end = _LINE_END.search(data, start + BLOCK_BYTES)
        end = line_end.end() if line_end else len(data)
        yield start, end
        start = end


def split_rows(text: bytes, width: int) -> Rows:
    words, line_ends = split_words(text)
    bounds = np.concatenate([[0], np.searchsorted(words.starts, line_ends)])
    filled = np.flatnonzero(np.diff(bounds))
    first, stop = bounds[filled], bounds[filled + 1]
    starts, sparse = words.starts[first], np.zeros(len(first), bool)
    if b"{" not in text and b"}" not in text:
        _check_widths(text, starts, stop - first, width)
        columns = np.tile(np.arange(width), len(first))
        return Rows(words, columns, stop - first, starts, sparse, sparse, words.take(slice(0)))

    initial = words.first_bytes()
    sparse = initial[first] == _OPEN
    weighted = (
        (stop - first > 3) & (initial[stop - 1] == _CLOSE) & (initial.take(stop - 3, mode="clip") == _OPEN)
    )
    weights, stop = words.take(stop[weighted] - 2), stop - 3 * weighted
    braces = np.concatenate([[0], np.cumsum((initial == _OPEN) | (initial == _CLOSE))])
    misplaced = braces[stop] - braces[first] != 2 * sparse
    misplaced |= sparse & ((initial[stop - 1] != _CLOSE) | ((stop - first) % 2 == 1))
    if misplaced.any():
        row = misplaced.argmax()
        raise InvalidLine(
            starts[row],
            "write a sparse row as {INDEX VALUE, INDEX VALUE}, with values that hold blanks in quotes"
            if sparse[row]
            else "braces may only hold the row's weight, as in 1,a,{2}; put a value with braces in quotes",
        )
    counts = np.where(sparse, (stop - first) // 2 - 1, stop - first)
    _check_widths(text, starts[~sparse], counts[~sparse], width)
    columns = np.arange(counts.sum()) - np.repeat(np.cumsum(counts) - counts, counts)
    indexed = np.repeat(sparse, counts)
    positions = np.repeat(first + 2 * sparse, counts) + (columns << indexed)
    if indexed.any():
        columns[indexed] = _indices(words.take(positions[indexed] - 1), columns[indexed] > 0, width)
    return Rows(words.take(positions), columns, counts, starts, sparse, weighted, weights)


def _check_widths(text: bytes, starts: Positions, counts: Positions, width: int) -> None:
    if (counts == width).all():
        return
    row = (counts != width).argmax()
    line = _LINE_END.split(text[starts[row] :], maxsplit=1)[0]
    if line.startswith(b"@"):
        raise InvalidLine(
            starts[row], "a declaration stands among the rows; move it above @data, or remove it"
        )
    if counts[row] > width:
        remedy = "remove the extra ones, put values with blanks or commas in quotes, and write 1.5, not 1,5"
    elif b";" in line:
        remedy = "separate values with commas, not semicolons"
    elif b"%" in line:
        remedy = "% starts a comment, so put a value with % in quotes; write ? for a missing value"
    else:
        remedy = "write ? for each missing value, since an empty field does not count"
    values = "1 value" if counts[row] == 1 else f"{counts[row]} values"
    raise InvalidLine(starts[row], f"the row has {values}, but the header declares {width}; {remedy}")


def _indices(words: Spans, follows: Mask, width: int) -> Positions:
    """The columns that sparse rows name. `follows` marks each that is not the first of its row."""
    chosen, inverse = words.distinct(np.zeros(len(words), np.intp))
    texts = map(unquote, words.take(chosen).texts())
    indices = np.array([int(t) if re.fullmatch(r"\+?[0-9]{1,18}", t) else width for t in texts])[inverse]
    if (unknown := indices >= width).any():
        word = words.take(unknown).take(slice(1))
        raise InvalidLine(
            word.starts[0],
            f"{word.texts()[0][:40]!r} is no attribute's index; a sparse row counts from 0 to {width - 1}",
        )
    if (unordered := follows & (indices <= np.roll(indices, 1))).any():
        at = unordered.argmax()
        raise InvalidLine(
            words.starts[at],
            f"index {indices[at]} follows index {indices[at - 1]}; put the row's indices in rising order",
        )
    return indices

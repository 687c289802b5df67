"""Finds where each field of a text starts and ends, so that it can be both read and written back as it is."""

import re
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import cast

import numpy as np
import pyarrow.compute as pc

from weka_impute.common.parallel import thread_map
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.spans import Positions, Spans
from weka_impute.io.text import count_lines
from weka_impute.table import Ints, Mask

_LF, _CR, _QUOTE = b'\n\r"'
_BLOCK = 1 << 19  # bytes searched at a time, which stay in the cache


@lru_cache
def byte_set(members: bytes) -> Mask:
    """A look-up table over all byte values."""
    return np.isin(np.arange(256), list(members))


def texts_of(spans: Spans) -> Texts:
    """Spans in rising order as Arrow's strings."""
    return arrays.take(
        arrays.in_place(spans.buffer, spans.starts, spans.ends), np.arange(1, 2 * len(spans), 2)
    )


def trimmed(spans: Spans) -> Spans:
    padding = byte_set(b" \t")
    rows = np.flatnonzero(padding[spans.first_bytes()] | padding[spans.last_bytes()])
    if not len(rows):
        return spans
    left = pc.ascii_ltrim(texts_of(spans.take(rows)), " \t")
    starts, lengths = spans.starts.copy(), spans.lengths.copy()
    starts[rows] += lengths[rows] - np.diff(arrays.offsets_of(left))
    lengths[rows] = np.diff(arrays.offsets_of(pc.ascii_rtrim(left, " \t")))
    return Spans(spans.buffer, starts, lengths)


def unquoted(spans: Spans) -> tuple[Spans, Mask]:
    """The spans without their outer quotes, and which had them."""
    quoted = spans.first_bytes() == _QUOTE
    if not quoted.any():
        return spans, quoted
    quoted &= (spans.last_bytes() == _QUOTE) & (spans.lengths > 1)
    return Spans(spans.buffer, spans.starts + quoted, spans.lengths - quoted - quoted), quoted


class Fields:
    """A text cut into lines and fields. A quoted field may hold separators and line ends."""

    def __init__(self, data: bytes, separator: str, jobs: int = 1, lines_above: int = 0) -> None:
        self.data = data if data.endswith((b"\n", b"\r")) else data + b"\n"
        self.separator, self.lines_above = separator, lines_above
        self._bytes = np.frombuffer(self.data, np.uint8)
        self.has_quotes = b'"' in data
        self.has_blanks = b" " in data or (separator != "\t" and b"\t" in data)
        self._has_returns = b"\r" in data
        # A field lies between two neighbouring marks.
        self._marks, line_ends = self._find_marks(jobs)
        self._first = np.concatenate([[0], line_ends[:-1]])
        self.counts: Ints = line_ends - self._first

    def __len__(self) -> int:
        return len(self.counts)

    def span(self, lines: Ints, start: int = 0, stop: int | None = None) -> Spans:
        """Fields `start` up to `stop` of each of the lines, run together; empty where a line has none."""
        first, counts = self._first[lines], self.counts[lines]
        ends = self._before_line_end(
            self._marks[first + (counts if stop is None else np.minimum(counts, stop))]
        )
        return self.spans(np.minimum(self._marks[first + np.minimum(counts, start)] + 1, ends), ends)

    def spans(self, starts: Ints, ends: Ints) -> Spans:
        return Spans(self._bytes, cast(Positions, starts), cast(Positions, ends - starts))

    def columns(self, lines: Ints) -> "Grid":
        return Grid(self, lines, self._first[lines], self.counts[lines])

    def between(self, marks: Ints | slice) -> Spans:
        """The field after each of these marks."""
        return self.spans(self._marks[marks] + 1, self._before_line_end(self._marks[1:][marks]))

    def line(self, line: int) -> Spans:
        return self.between(slice(self._first[line], self._first[line] + self.counts[line]))

    def lines(self, lines: Ints) -> Spans:
        """The fields of these lines, one line after another."""
        counts = self.counts[lines]
        return self.between(
            np.repeat(self._first[lines] - np.cumsum(counts) + counts, counts) + np.arange(counts.sum())
        )

    def is_blank(self, spans: Spans) -> Mask:
        """Which spans hold only separators and blanks."""
        filler = self.separator + " \t"
        blank = spans.lengths == 0
        rows = np.flatnonzero(byte_set(filler.encode())[spans.first_bytes()] & ~blank)
        blank[rows] = np.diff(arrays.offsets_of(pc.ascii_ltrim(texts_of(spans.take(rows)), filler))) == 0
        return blank

    def line_number(self, line: int) -> int:
        """The number that an editor shows, which also counts the line ends inside quotes."""
        return self.lines_above + 1 + count_lines(self.data[: self._marks[self._first[line]] + 1])

    def finished_bytes(self) -> int:
        """The length of the lines that no later text can change by closing a quote."""
        quotes = np.flatnonzero(self._bytes == _QUOTE) if self.has_quotes else np.empty(0, np.intp)
        runs = np.flatnonzero(np.diff(quotes, prepend=-2) > 1)
        unpaired = quotes[runs[np.diff(runs, append=len(quotes)) % 2 == 1]]
        if len(unpaired):
            mark = np.searchsorted(self._marks, unpaired[-1]) - 1
            if not self.data[self._marks[mark] + 1 : unpaired[-1]].strip(b" "):
                return int(self._marks[self._first[self._first <= mark][-1]]) + 1
        return len(self.data)

    def _before_line_end(self, ends: Ints) -> Ints:
        if self._has_returns:
            return ends - ((self._bytes[ends - 1] == _CR) & (self._bytes[ends] == _LF) & (ends > 0))
        return ends

    def _find_marks(self, jobs: int) -> tuple[Ints, Ints]:
        """The positions of separators and line ends after a first mark at -1, and which are line ends."""
        position = np.int32 if len(self.data) < 2**31 - 2 else np.int64

        def search(start: int) -> tuple[Ints, Mask]:
            found = np.flatnonzero(self._is_mark(start))
            is_end = self._bytes[start:].take(found) != ord(self.separator)
            return np.add(found, start, dtype=position, casting="unsafe"), is_end

        blocks = thread_map(search, range(0, len(self._bytes), _BLOCK), jobs)
        marks = np.concatenate([np.array([-1], position), *(found for found, _ in blocks)])
        is_end = np.concatenate([[False], *(is_end for _, is_end in blocks)])
        if self.has_quotes:
            opens, closes = np.searchsorted(marks, self._quote_pairs().astype(position)).reshape(-1, 2).T
            if (holds_marks := opens < closes).any():
                depth = np.zeros(len(marks) + 1, np.int8)
                depth[opens[holds_marks]] += 1
                depth[closes[holds_marks]] -= 1
                outside = np.cumsum(depth[:-1], dtype=np.int8) == 0
                marks, is_end = marks[outside], is_end[outside]
        return marks, np.flatnonzero(is_end)

    def _is_mark(self, start: int) -> Mask:
        block = self._bytes[start : start + _BLOCK]
        is_mark = block == ord(self.separator)
        if self.separator == " ":  # a run of spaces counts once, and not at the start of a line
            spaces = np.flatnonzero(is_mark)
            is_mark[spaces] = ~byte_set(b" \r\n")[self._bytes[start + spaces - 1]]
        is_mark |= block == _LF
        if self._has_returns:
            returns = np.flatnonzero(block == _CR)
            is_mark[returns] = self._bytes.take(start + returns + 1, mode="clip") != _LF
        return is_mark

    def _quote_pairs(self) -> Ints:
        """The positions of opening and closing quotes, in turn."""
        quotes = np.flatnonzero(self._bytes == _QUOTE)
        at_edge = byte_set(b'\r\n"' + self.separator.encode())
        before, after = self._bytes[quotes[::2] - 1], self._bytes[quotes[1::2] + 1]
        if len(quotes) % 2 == 0 and at_edge[before].all() and at_edge[after].all():
            return quotes
        # There are blanks around quotes, or quotes that stand for themselves, as in 5" pipe.
        edge = re.escape(self.separator) + r"\r\n"
        blanks = "" if self.separator == " " else " *+"
        pattern = rf'(?<![^{edge}]){blanks}"(?:[^"]++|"")*+"{blanks}(?=[{edge}])'
        found = [(m.start(), m.end()) for m in re.finditer(pattern.encode(), self.data)]
        return np.array(found, dtype=np.int64).reshape(-1)


@dataclass(frozen=True, eq=False)
class Grid:
    """The lines that hold records, column by column."""

    fields: Fields
    lines: Ints
    _first: Ints
    _counts: Ints

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def _fewest(self) -> int:
        return int(self._counts.min(initial=2**31 - 1))

    @cached_property
    def _step(self) -> int:
        """The number of fields from each record to the next if that never varies, and else 0."""
        steps = np.diff(self._first)
        return int(steps[0]) if len(steps) and steps[0] > 0 and (steps == steps[0]).all() else 0

    def take(self, rows: Ints | slice) -> "Grid":
        if isinstance(rows, slice) and rows == slice(0, len(self)):
            return self  # with what it has worked out
        return Grid(self.fields, self.lines[rows], self._first[rows], self._counts[rows])

    def raw(self, column: int) -> Spans:
        """A column's cells as the file has them, with their blanks and quotes."""
        if column < self._fewest and self._step:
            start, last = int(self._first[0]) + column, int(self._first[-1]) + column
            return self.fields.between(slice(start, last + 1, self._step))
        if column < self._fewest:
            return self.fields.between(self._first + column)
        return self.fields.span(self.lines, column, column + 1)

    def content(self, column: int) -> tuple[Spans, Mask]:
        """A column's cells without outer blanks and quotes, and which were quoted."""
        spans = trimmed(self.raw(column)) if self.fields.has_blanks else self.raw(column)
        return unquoted(spans) if self.fields.has_quotes else (spans, np.zeros(len(spans), dtype=bool))

"""The few lines of a long file that make the reader and the writer decide as they would on all of it.

What they decide (decimal mark, order of day and month, whether NA is a gap, how to spell a fill) depends on
which kinds of cell a column has, and on which came first. So the witnesses are the top of the file, its end,
and each line that is the first with some kind of cell.
"""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.delimited import dates
from weka_impute.io.delimited.cells import Cells
from weka_impute.io.delimited.fields import Fields, Grid
from weka_impute.io.delimited.layout import Layout, without_remarks
from weka_impute.io.delimited.spelling import TOP_ROWS
from weka_impute.io.delimited.stretches import Stretches
from weka_impute.io.read_options import Wishes
from weka_impute.table import Ints, Kind

MOST_KINDS = 1000  # of cell in a column of numbers or dates, which has a few dozen
_MOST_TEXTS = 100  # in any other, where only quotes and gaps matter, and the labels that can be fills


@dataclass(frozen=True, eq=False)
class Piece:
    fields: Fields
    numbers: Ints  # of its lines in the file


class Line(NamedTuple):
    number: int
    text: bytes


class Witnesses:
    def __init__(self, first: Layout, wishes: list[Wishes], name: str) -> None:
        """`first` is the layout of the first piece."""
        self._wishes, self._name = wishes, name
        self._below = 0 if first.header is None else first.header + 1
        self._width = len(wishes) - first.row_names
        self._seen: defaultdict[Hashable, set[Hashable]] = defaultdict(set)
        self._top_wanted = TOP_ROWS
        self._kept: list[Line] = []
        self._last: list[Line] = []  # the last record, and the last line
        self.last_record: Line | None = None

    @property
    def size(self) -> int:
        return sum(len(line.text) for line in self._kept)

    def add(self, piece: Piece) -> None:
        fields = piece.fields
        lines = np.arange(self._below, len(fields))
        blank = fields.is_blank(fields.span(lines))
        records = without_remarks(fields, lines[~blank], self._width)
        top = records[self._top_wanted] if self._top_wanted < len(records) else len(fields)
        chosen = [np.arange(top if self._top_wanted else 0)]
        for kind, group in (("blank", lines[blank]), ("record", records)):
            chosen.append(group[self._new(kind, arrays.to_arrow(fields.counts[group]), MOST_KINDS)])
        chosen += [records[rows] for rows in self._telling_rows(fields.columns(records))]
        self._kept += (_line(piece, line) for line in np.unique(np.concatenate(chosen)))
        self._below, self._top_wanted = 0, max(self._top_wanted - len(records), 0)
        self.last_record = _line(piece, records[-1]) if len(records) else self.last_record
        self._last = [*filter(None, [self.last_record]), _line(piece, len(fields) - 1)]

    def around(self, piece: Piece | None, separator: str, jobs: int) -> tuple[Fields, range]:
        """The piece among the witnesses, all in the file's order, and which lines are its own."""
        lines = sorted({*self._kept, *self._last})
        numbers = np.array([line.number for line in lines])
        own, text = (piece.numbers, piece.fields.data) if piece else (numbers[:0], b"")
        start, stop = (bisect_left(lines, (own[0],)), bisect_left(lines, (own[-1] + 1,))) if piece else (0, 0)
        texts = [line.text for line in lines]
        fields = Fields(b"".join([*texts[:start], text, *texts[stop:]]), separator, jobs)
        fields.numbers = np.concatenate([numbers[:start], own, numbers[stop:]])
        return fields, range(start, start + len(own))

    def _telling_rows(self, grid: Grid) -> Iterator[Ints]:
        shapes = _shapes(grid.fields.data)
        for column, wishes in enumerate(self._wishes):
            raw = grid.raw(column)
            if wishes.kind in (None, Kind.NUMERIC, Kind.DATE):
                yield self._new(column, Stretches(shapes, raw.starts, raw.ends).texts(), MOST_KINDS)
            else:
                fills = len(wishes.like.labels) if wishes.like else 0
                yield self._new(column, raw.texts(), _MOST_TEXTS + (MOST_KINDS + 3 * fills if fills else 0))
            if wishes.kind is Kind.DATE:
                yield self._ruling_out_orders(Cells(grid, column, "", wishes, self._name), column)
        # A cell beyond the named columns makes one more of them, or is a mistake.
        beyond = grid.fields.is_blank(grid.fields.span(grid.lines, len(self._wishes)))
        yield self._new("beyond", arrays.to_arrow(beyond), MOST_KINDS)

    def _ruling_out_orders(self, cells: Cells, column: int) -> Ints:
        rows = cells.rows_without(cells.markers)
        if not len(rows) or dates.read_iso(texts := cells.texts(rows)):
            return rows[:0]
        texts, codes = arrays.distinct(texts)
        readings = dates.readings(texts, compact=True).items()
        # One bit for each order in which the cell is a date.
        orders = sum(found.valid << ("ymd", "dmy", "mdy").index(order) for order, found in readings)
        kinds = np.broadcast_to(np.asarray(orders, np.int64), len(texts))[codes]
        return rows[self._new((column, "orders"), arrays.to_arrow(kinds), MOST_KINDS)]

    def _new(self, subject: Hashable, kinds: arrays.Texts, most: int) -> Ints:
        """The positions of the kinds that this subject has not had before."""
        seen = self._seen[subject]
        if len(seen) >= most:
            return np.empty(0, np.intp)
        distinct, codes = arrays.distinct(kinds)
        found = distinct[:most].to_pylist()
        new = [code for code, kind in enumerate(found) if kind not in seen][: most - len(seen)]
        seen.update(found[code] for code in new)
        return np.searchsorted(np.maximum.accumulate(codes), new) if new else np.empty(0, np.intp)


def _line(piece: Piece, line: int) -> Line:
    start, end = piece.fields.line_starts[line : line + 2]
    return Line(int(piece.numbers[line]), piece.fields.data[start:end])


def _shapes(text: bytes) -> bytes:
    """The text with 9 for every digit but a leading zero.

    >>> _shapes(b"0.05,1200,01/10")
    b'0.09,9999,09/99'
    """
    data = np.frombuffer(text, np.uint8)
    digit = data - np.uint8(ord("0")) < 10
    masked = digit & (data != ord("0"))
    masked[1:] |= digit[1:] & digit[:-1]
    return np.where(masked, np.uint8(ord("9")), data).tobytes()

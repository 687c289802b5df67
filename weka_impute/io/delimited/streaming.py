"""Fills a CSV file piece by piece. Any row may change how the others read, so a first pass looks at all."""

from collections.abc import Iterator
from contextlib import ExitStack
from copy import copy
from itertools import chain

import numpy as np

from weka_impute.common import limits, progress
from weka_impute.errors import ImputeError
from weka_impute.io.delimited.fields import Fields
from weka_impute.io.delimited.layout import find_layout, says_total
from weka_impute.io.delimited.reader import check_start, read_fields, read_table
from weka_impute.io.delimited.separators import find_separator
from weka_impute.io.delimited.source import DelimitedSource, Storage
from weka_impute.io.delimited.witnesses import Piece, Witnesses
from weka_impute.io.delimited.writer import write_table
from weka_impute.io.incoming import Incoming
from weka_impute.io.pieces import Filling, Text
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.sources import unique_names
from weka_impute.io.text import count_lines
from weka_impute.table import Table


def stream(source: Incoming, filling: Filling, output_separator: str | None) -> Table | None:
    """Write the filled file, or return the whole table if its layout shows only in the whole."""
    source.keep()
    file = _File(source, filling)
    if not file.survey():
        return read_table(source.whole(is_text=True), source.name, filling.options, filling.jobs)
    with ExitStack() as closing:
        output = None
        for table, lines in file.tables():
            filled = filling.fill(table, table.source.layout.grid.rows_in(lines))
            output = output or closing.enter_context(filling.output())
            write_table(
                filled,
                output,
                decimals=filling.decimals,
                separator=output_separator,
                jobs=filling.jobs,
                lines=lines,
            )
    return None


class _File:
    def __init__(self, source: Incoming, filling: Filling) -> None:
        self._source, self._name, self._jobs = source, source.name, filling.jobs
        self._options = filling.options
        self._text = Text(source, filling.options.encoding)
        self._end = b""
        check_start(source.head, source.name)
        top = next(self._text.runs(), b"")
        check_start(top, source.name, decoded=True)
        self._separator = find_separator(top, filling.options.separator, source.name)

    def survey(self) -> bool:
        """Gather the witnesses and read them. False if they cannot speak for the file."""
        pieces = self._pieces(0)
        first = next(pieces)
        layout = find_layout(first.fields, self._name, _with_empty_rows(self._options, False))
        self._witnesses = Witnesses(layout, self._options.wishes(unique_names(layout.names)), self._name)
        for piece in chain([first], pieces):
            self._witnesses.add(piece)
        self._lines = int(piece.numbers[-1])
        last = self._witnesses.last_record
        if not last or says_total(Fields(last.text, self._separator), 0):
            return False  # whether it is a record depends on the sum of all others
        self._storage = Storage.of(self._source.head, self._text.codec or "utf-8", self._end)
        self._verdict: DelimitedSource = self._read(None)[0].source
        grid = self._verdict.layout.grid
        self._options = _with_empty_rows(
            self._options, grid.fields.is_blank(grid.fields.span(grid.lines)).any()
        )
        return self._verdict.layout.names == layout.names

    def tables(self) -> Iterator[tuple[Table, range]]:
        """Each piece among the witnesses, and which lines are its own."""
        for piece in self._pieces(2 * self._witnesses.size):
            table, lines = self._read(piece)
            self._check_styles(table.source, piece)
            yield table, lines
            progress.report("Filling lines", int(piece.numbers[-1]), self._lines)

    def _read(self, piece: Piece | None) -> tuple[Table, range]:
        fields, lines = self._witnesses.around(piece, self._separator, self._jobs)
        if fields.numbers is None or len(fields.numbers) != len(fields):
            raise ImputeError(f"{self._name} has a cell that opens a quote and does not close it: correct it")
        return read_fields(fields, self._storage, self._name, self._options, self._jobs, is_part=True), lines

    def _check_styles(self, found: DelimitedSource, piece: Piece) -> None:
        """Only a column with more kinds of cell than there is room for among the witnesses can fail."""
        fitted = {attribute.name for attribute in self._options.like}
        for column, settled in zip(found.columns, self._verdict.columns, strict=True):
            if column.attribute.name in fitted and column.style != settled.style:
                raise ImputeError(
                    f"{self._name}, lines {piece.numbers[0]} to {piece.numbers[-1]}: column "
                    f"{column.attribute.name!r} is written in another way than above; keep to one"
                )

    def _pieces(self, size: int) -> Iterator[Piece]:
        """Whole records. A line end inside quotes does not end one."""
        held, wanted, number = b"", 0, 1
        for run in chain(self._text.runs(size), [b""]):
            held, self._end = held + run, run[-1:] or self._end
            if not held or (run and len(held) < wanted):
                continue
            fields = Fields(held, self._separator, self._jobs)
            cut = int(fields.line_starts[fields.finished_lines()]) if run else len(held)
            if cut:
                fields = fields if cut >= len(held) else Fields(held[:cut], self._separator, self._jobs)
                yield Piece(fields, number + _lines_above(fields))
                held, number = held[cut:], number + count_lines(fields.data)
            limits.check_line(len(held), self._name)
            wanted = 2 * len(held)


def _lines_above(fields: Fields) -> np.ndarray:
    """For each line, the line ends before it, those inside quotes included."""
    if count_lines(fields.data) == len(fields):
        return np.arange(len(fields))
    data = np.frombuffer(fields.data.replace(b"\r\n", b" \n"), np.uint8)
    return np.searchsorted(np.flatnonzero((data == ord("\n")) | (data == ord("\r"))), fields.line_starts[:-1])


def _with_empty_rows(options: ReadOptions, are_records: bool) -> ReadOptions:
    """Once it is settled, it is not warned of again."""
    settled = copy(options)
    settled.empty_rows = "fill" if are_records else "skip"
    return settled

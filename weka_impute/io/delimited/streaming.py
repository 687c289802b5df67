"""Fills a CSV file piece by piece. Any row may change how the others read, so a first pass looks at all."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain

from weka_impute.common import limits, progress
from weka_impute.errors import ImputeError
from weka_impute.io.delimited.columns import Reading
from weka_impute.io.delimited.dialect import Dialect, joined
from weka_impute.io.delimited.fields import Fields
from weka_impute.io.delimited.layout import Layout, empty_rows_are_records, find_layout, says_total
from weka_impute.io.delimited.reader import Storage, check_start, empty_cells, read_table, to_table
from weka_impute.io.delimited.separators import find_separator
from weka_impute.io.delimited.spelling import Examples
from weka_impute.io.delimited.writer import write_table
from weka_impute.io.incoming import Incoming
from weka_impute.io.streaming import Filling
from weka_impute.io.text import Text, count_lines
from weka_impute.table import Attribute, Kind, Table


def stream(source: Incoming, filling: Filling, format: str | None) -> Table | None:
    """Write the filled file, or return the whole table if its layout shows only in the whole."""
    source.keep()
    file = _File(source, filling)
    if not file.survey():
        return read_table(source.whole(is_text=True), source.name, filling.options, filling.jobs)
    for table in map(filling.fill, file.tables()):
        write_table(
            table,
            filling.output(),
            format=format,
            decimals=filling.decimals,
            jobs=filling.jobs,
            examples=file.examples,
        )
    return None


class _File:
    def __init__(self, source: Incoming, filling: Filling) -> None:
        self._source, self._name, self._jobs = source, source.name, filling.jobs
        self._options, self._text = filling.options, Text(source, filling.options.encoding)
        top = next(self._text.runs(), b"")
        check_start(top, source.name)
        self._separator = find_separator(top, filling.options.separator, source.name)
        self._first = find_layout(
            next(self._pieces(), Fields(top, self._separator)), self._name, self._options
        )
        dialect = Dialect.given(self._first, self._options, self._name)
        # What the model lacks only passes through.
        columns = [
            own if own.like else replace(own, like=Attribute("", Kind.STRING)) for own in dialect.columns
        ]
        self._dialect = replace(dialect, columns=columns)
        self.examples = [Examples() for _ in columns]

    def survey(self) -> bool:
        """Settle the dialect. False if the file must be read whole."""
        first, width, rows = self._first, len(self._first.names), 0
        readings: dict[int, Reading] = {}
        first_empty = self._last_record = 0
        for fields in self._pieces():
            try:
                layout = self._layout(fields)
            except ImputeError:
                if first.grid.fields.counts[[*first.header, *first.grid.lines[:1]][0]] > width:
                    return False  # a late row may use a column that has no name
                raise
            if layout.has_notes:
                return False  # they are records if others follow
            if len(grid := layout.grid):
                if layout.has_totals or says_total(fields, grid.lines[-1]):
                    return False  # whether it is a record depends on the sum of all others
                self._last_record = fields.line_number(grid.lines[-1])
            if len(layout.empty_rows):
                first_empty = first_empty or fields.line_number(layout.empty_rows[0])
            cells, place = (
                empty_cells(layout, self._name),
                f"{self._name}, from line {fields.lines_above + 1} on",
            )
            for at, found in self._dialect.read(grid, range(width), cells, self._jobs).items():
                readings[at] = joined(readings[at], found, place) if at in readings else found
                self.examples[at].add(grid, at, found.attribute, cells[:, at], self._labels(at), rows)
            rows += len(grid)
        if not rows:
            return False
        self._dialect = self._dialect.settled(readings, rows)
        self._fills_all = self._options.empty_rows == "fill" and width > 1
        has_empty_cells = ("" in reading.gaps for reading in readings.values())
        self._fills_empty = self._fills_all or (
            0 < first_empty < self._last_record
            and empty_rows_are_records(self._name, first_empty, has_empty_cells, width, self._options)
        )
        return True

    def tables(self) -> Iterator[Table]:
        for fields in self._pieces():
            layout, last_line = self._layout(fields), fields.lines_above + count_lines(fields.data)
            if self._fills_empty:
                layout = layout.with_empty_records(self._fills_all or last_line < self._last_record)
            cells = empty_cells(layout, self._name)
            readings = self._dialect.read(layout.grid, range(len(layout.names)), cells, self._jobs)
            storage = Storage.of(self._source.head, self._text.codec or "utf-8", self._end)
            yield to_table(layout, self._dialect, readings, cells, storage)
            progress.report("Filling lines", min(last_line, self._last_record), self._last_record)

    def _labels(self, at: int) -> tuple[str, ...]:
        return like.labels if (like := self._dialect.columns[at].like) else ()

    def _layout(self, fields: Fields) -> Layout:
        return self._first.continued(fields, self._name) if fields.lines_above else self._first

    def _pieces(self) -> Iterator[Fields]:
        """Whole records. A line end inside quotes does not end one."""
        held, wanted, lines_above = b"", 0, 0
        for run in chain(self._text.runs(), [b""]):
            held += run
            if not held or (run and len(held) < wanted):
                continue
            fields = Fields(held, self._separator, self._jobs, lines_above)
            if cut := fields.finished_bytes() if run else len(held):
                self._end = held[:cut][-1:]
                yield (
                    fields
                    if cut >= len(held)
                    else Fields(held[:cut], self._separator, self._jobs, lines_above)
                )
                held, lines_above = held[cut:], lines_above + count_lines(held[:cut])
            limits.check_line(len(held), self._name)
            wanted = 2 * len(held)

"""Bytes to a table."""

from dataclasses import replace

import numpy as np

from weka_impute.common import limits
from weka_impute.common.parallel import thread_map
from weka_impute.errors import ImputeError
from weka_impute.io.delimited import dates, numbers
from weka_impute.io.delimited.cells import Cells
from weka_impute.io.delimited.dates import DateStyle
from weka_impute.io.delimited.evidence import Habits, Typed, Undecided
from weka_impute.io.delimited.fields import Fields
from weka_impute.io.delimited.gaps import AMONG_VALUES
from weka_impute.io.delimited.inference import infer
from weka_impute.io.delimited.layout import Layout, find_layout
from weka_impute.io.delimited.numbers import NumberStyle
from weka_impute.io.delimited.separators import SAMPLE_LINES, find_separator
from weka_impute.io.delimited.source import DelimitedSource, Storage
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.sources import relation_name, unique_names, weights_from_column
from weka_impute.io.text import decode
from weka_impute.table import Attribute, Floats, Kind, Table

_ROWS_WORTH_THREADS = 10_000


def read_table(data: bytes, name: str, options: ReadOptions, jobs: int = 1) -> Table:
    """Read a CSV or TSV file, or stop where it can be read in two ways.

    >>> table = read_table(b"town;rain\\nBern;1,5\\nLyon;\\n", "rain.csv", ReadOptions())
    >>> table.cells[:, 1], table.attributes[0].labels
    (array([1.5, nan]), ('Bern', 'Lyon'))
    """
    check_start(data, name)
    text, codec = data, "utf-8"
    if options.encoding or not data.isascii():
        decoded, codec = decode(data, options.encoding, name)
        text = decoded.encode()
        del decoded
    check_start(text, name, decoded=True)
    fields = Fields(text, find_separator(text, options.separator, name), jobs)
    return read_fields(fields, Storage.of(data, codec, text), name, options, jobs)


def read_fields(
    fields: Fields, storage: Storage, name: str, options: ReadOptions, jobs: int, is_part: bool = False
) -> Table:
    """With `is_part`, a column that `options.like` lacks is text where its few cells show no other type."""
    layout = find_layout(fields, name, options)
    limits.check_unpacked(8 * len(layout.grid) * len(layout.names), name)
    habits = Habits(
        quotes_text=_quotes_text(layout), mark_given=options.decimal_mark, order_given=options.date_order
    )
    cells = np.empty((len(layout.grid), len(layout.names)), order="F")
    columns = _read_columns(layout, name, options, habits, cells, jobs, is_part)
    table = Table(cells, tuple(column.attribute for column in columns), relation=relation_name(name))
    source = DelimitedSource(
        table,
        layout,
        columns,
        storage,
        decimal_mark=options.decimal_mark or ("," if habits.marks == {","} else "."),
        named_tsv=name.lower().removesuffix(".gz").endswith((".tsv", ".tab")),
    )
    return weights_from_column(replace(table, source=source))


def check_start(data: bytes, name: str, decoded: bool = False) -> None:
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise ImputeError(f"{name} is a spreadsheet or a zip archive, not text: save it as CSV")
    if decoded and 0 in data[:4]:
        raise ImputeError(f"{name} starts with NUL bytes: if it is text, try --encoding utf-16-le")


def _quotes_text(layout: Layout) -> bool:
    """Whether the file leaves some things unquoted, so that quotes around a number or NA mean something."""
    fields, lines = layout.grid.fields, layout.grid.lines[:SAMPLE_LINES]
    if not fields.has_quotes:
        return False
    fractions = False
    for line in lines:
        spans, quoted = fields.line(line).trimmed().unquoted()
        if not AMONG_VALUES.issuperset(spans[~quoted].texts().to_pylist()):
            return True
        fractions |= any("." in text and numbers.looks_numeric(text) for text in spans.texts().to_pylist())
    if layout.header is None or fractions:
        return False
    spans, quoted = fields.line(layout.header).trimmed().unquoted()
    return any(spans[~quoted].texts().to_pylist())


def _read_columns(
    layout: Layout, name: str, options: ReadOptions, habits: Habits, out: Floats, jobs: int, is_part: bool
) -> list[Typed]:
    """Read each column by itself, then those in doubt in the light of the others."""
    names = unique_names(layout.names)
    wishes = options.wishes(names)

    def read(index: int) -> tuple[Typed, set[str]]:
        cells = Cells(layout.grid, index, names[index], wishes[index], name)
        try:
            return infer(cells, habits, out[:, index]), set(cells.markers)
        except ImputeError as error:
            if not is_part or wishes[index].kind or (isinstance(error, Undecided) and not habits.complete):
                raise
        cells.wishes.like = Attribute(names[index], Kind.STRING)
        return infer(cells, habits, out[:, index]), set(cells.markers)

    def attempt(index: int) -> tuple[Typed, set[str]] | None:
        try:
            return read(index)
        except Undecided:
            return None

    jobs = jobs if len(layout.grid) >= _ROWS_WORTH_THREADS else 1
    attempts = thread_map(attempt, range(len(names)), jobs)
    for index, found in enumerate(attempts):
        if found and found[0].style and not np.isnan(out[:, index]).all():
            _learn(habits, *found)
    habits.complete = True
    columns = [(found or read(index))[0] for index, found in enumerate(attempts)]
    if layout.header is not None and not layout.names[0] and not wishes[0].kind:
        columns[0] = _as_row_names(layout, columns[0], out[:, 0])
    return columns


def _learn(habits: Habits, column: Typed, markers: set[str]) -> None:
    habits.gap_markers |= markers
    if isinstance(column.style, NumberStyle) and column.style.mark:
        habits.marks.add(column.style.mark)
    elif isinstance(column.style, DateStyle) and "MMM" not in column.style.pattern:
        habits.date_orders |= {dates.order_of(column.style.pattern)} - {"ymd"}


def _as_row_names(layout: Layout, column: Typed, out: Floats) -> Typed:
    """The unnamed index that R and pandas write first is not data: it would predict from the rows' order."""
    named = np.flatnonzero(~np.isnan(out))
    is_key = len(np.unique(out[named])) == len(out) > 0
    has_fractions = column.attribute.kind is Kind.NUMERIC and not column.attribute.integer
    if not layout.row_names and (has_fractions or not is_key):
        return column
    if not (labels := column.attribute.labels):
        labels = layout.grid.content(0)[0][named].texts().to_pylist()
        out[named] = np.arange(len(named))
    return Typed(replace(column.attribute, kind=Kind.STRING, labels=labels, integer=False, date_format=None))

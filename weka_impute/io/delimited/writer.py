"""A table to bytes."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import BinaryIO

import numpy as np
import pyarrow.compute as pc

from weka_impute.common.parallel import thread_map
from weka_impute.errors import ImputeError
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io import sources
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.delimited import dates, numbers, quoting
from weka_impute.io.delimited.separators import EXCEL_LINE
from weka_impute.io.delimited.source import DelimitedSource, Storage
from weka_impute.io.delimited.spelling import Column, respell, spell_afresh
from weka_impute.io.delimited.stretches import Stretches
from weka_impute.table import Table

_BLOCK_ROWS = 20_000
_BLOCKS_HELD = 4  # in memory at one time, for each thread


@dataclass(frozen=True, eq=False)
class _Frame:
    """All of a file but its cells."""

    top: bytes  # down to the first record
    row_ends: Texts  # with the blank rows, comments and totals that follow them
    first_row: int = 0


def write_table(
    table: Table,
    stream: BinaryIO,
    *,
    decimals: int | None = None,
    separator: str | None = None,
    jobs: int = 1,
    lines: range | None = None,
) -> None:
    """Write a table that was read from a delimited file as that file was, and any other as plain CSV.

    With `lines`, only those lines of that file are written.
    """
    table = sources.weights_as_column(table)
    if not table.attributes:
        raise ImputeError("a table without columns cannot be written as CSV")
    source = table.source
    if not isinstance(source, DelimitedSource) or len(source.table) != len(table):
        source = None
    separator = separator or (source.layout.grid.fields.separator if source and not source.named_tsv else ",")
    frame = _own_frame(table, source, separator, lines) if source else _plain_frame(table, separator)
    columns = _columns(table, source, separator, decimals, jobs)
    storage = source.storage if source else Storage()
    if storage.byte_order_mark and not (lines and lines.start):
        stream.write("\ufeff".encode(storage.codec))
    for block in _blocks(frame, columns, separator, jobs):
        stream.write(block if storage.codec == "utf-8" else _encode(block, storage.codec))


def _encode(block: bytes, codec: str) -> bytes:
    try:
        return block.decode().encode(codec)
    except UnicodeEncodeError as error:
        raise ImputeError(
            f"a new cell holds {error.object[error.start]!r}, which the input's encoding ({codec}) lacks: "
            "save the input as UTF-8"
        ) from None


def _columns(
    table: Table, source: DelimitedSource | None, separator: str, decimals: int | None, jobs: int
) -> list[Column]:
    def spell(index: int) -> Column:
        attribute, values = table.attributes[index], sources.rounded(table, index, decimals)
        if source and attribute.name in source.positions:
            return respell(source, attribute, values, separator)
        texts = spell_afresh(table, index, values, separator, source.decimal_mark if source else ".")
        return lambda block: texts[block]

    first, *others = thread_map(spell, range(len(table.names)), jobs if len(table) > _BLOCK_ROWS else 1)

    def never_blank(block: slice) -> Texts:
        """A record of gaps alone must not read back as a blank row."""
        texts = first(block)
        empty = np.flatnonzero(np.diff(arrays.offsets_of(texts)) == 0)
        empty = empty[np.isnan(table.cells[block][empty]).all(axis=1)]
        if source:
            empty = empty[~np.isnan(source.table.cells[block][empty]).all(axis=1)]
        return arrays.put(texts, empty, arrays.to_texts(['""'] * len(empty)))

    return [never_blank, *others]


def _blocks(frame: _Frame, columns: list[Column], separator: str, jobs: int) -> Iterator[bytes]:
    def join(start: int) -> bytes:
        ends, first = frame.row_ends.slice(start, _BLOCK_ROWS), frame.first_row + start
        *others, last = (column(slice(first, first + len(ends))) for column in columns)
        return arrays.bytes_of(arrays.join(*others, arrays.join(last, ends), between=separator))

    yield frame.top
    starts, held = range(0, len(frame.row_ends), _BLOCK_ROWS), _BLOCKS_HELD * jobs
    for first in range(0, len(starts), held):
        yield from thread_map(join, starts[first : first + held], jobs)


def _name_fields(names: tuple[str, ...], separator: str) -> list[str]:
    """Names that look like data are quoted, which tells a reader that they are the header."""
    like_data = any(numbers.looks_numeric(name) or dates.looks_like_date(name) for name in names)
    sole = len(names) == 1 and " " in names[0]
    return list(quoting.to_fields(arrays.to_texts(names), separator, like_data or sole).to_pylist())


def _repeated(text: str, count: int) -> Texts:
    return arrays.take(arrays.to_texts([text]), np.zeros(count, np.intp))


def _plain_frame(table: Table, separator: str) -> _Frame:
    header = separator.join(_name_fields(table.names, separator))
    return _Frame(f"{header}\n".encode(), _repeated("\n", len(table)))


def _own_frame(table: Table, source: DelimitedSource, separator: str, lines: range | None) -> _Frame:
    layout, fields = source.layout, source.layout.grid.fields
    lines, width = lines or range(len(fields)), len(layout.names)
    rows = layout.grid.rows_in(lines)
    records = fields.span(layout.grid.lines[rows], 0, width)
    begin, end = fields.line_starts[[lines.start, lines.stop]]
    ends_file = lines.stop == len(fields)
    # Where each record starts, and where the last line ends.
    starts = np.append(records.starts, end - (ends_file and not source.storage.final_line_end))
    row_ends = Stretches(fields.data, records.ends, starts[1:]).texts()
    above, header, below = fields.data[begin : starts[0]], "", b""
    if layout.header is not None and layout.header in lines:
        span = fields.span(np.array([layout.header]), 0, width - layout.row_names)
        above, below = above[: span.starts[0]], above[span.ends[0] :]
        header = _own_header(table, source, separator)
    if separator != fields.separator:
        above = EXCEL_LINE.sub(b"", above, count=1)
        above, below = (
            text.replace(fields.separator.encode(), separator.encode()) for text in (above, below)
        )
        row_ends = pc.replace_substring(row_ends, fields.separator, separator)
    if ends_file and (added := len(table.names) - width):
        row_ends = _widen(row_ends, separator, added)
    return _Frame(above + header.encode() + below, row_ends, rows.start)


def _widen(row_ends: Texts, separator: str, added: int) -> Texts:
    """Give a row of totals the cells that the records have gained."""
    if not len(row_ends) or added < 0:
        return row_ends
    totals = rf"(?<=[\r\n])[^\r\n]*{re.escape(separator)}[^\r\n]*"
    last = re.sub(totals, lambda found: found[0] + separator * added, row_ends[-1].as_py())
    return arrays.put(row_ends, np.array([len(row_ends) - 1]), arrays.to_texts([last]))


def _own_header(table: Table, source: DelimitedSource, separator: str) -> str:
    layout, fields = source.layout, source.layout.grid.fields
    assert layout.header is not None
    own = [""] * layout.row_names + fields.line(layout.header).texts().to_pylist()
    if separator != fields.separator:
        own = _name_fields(tuple(layout.names), separator)
    fresh = _name_fields(table.names, separator)
    names = [
        own[source.positions[name]] if name in source.positions else new
        for name, new in zip(table.names, fresh, strict=True)
    ]
    return separator.join(names[1:] if layout.row_names and not names[0] else names)

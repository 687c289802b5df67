"""A table to bytes."""

import re
from collections.abc import Iterator, Sequence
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
from weka_impute.io.delimited.fields import texts_of
from weka_impute.io.delimited.header import cells_of
from weka_impute.io.delimited.reader import DelimitedSource, Storage
from weka_impute.io.delimited.separators import EXCEL_LINE
from weka_impute.io.delimited.spelling import Examples, Speller, respell, spell_afresh
from weka_impute.table import Table

_BLOCK_ROWS = 20_000
_BLOCKS_HELD = 4  # in memory at one time, for each thread


@dataclass(frozen=True, eq=False)
class _Frame:
    """All of a file but its cells."""

    top: bytes  # down to the first record
    row_ends: Texts  # with the blank rows, comments and totals that follow them


def write_table(
    table: Table,
    stream: BinaryIO,
    *,
    format: str | None = None,
    decimals: int | None = None,
    jobs: int = 1,
    examples: Sequence[Examples] = (),
) -> None:
    """Write a table that was read from a delimited file as that file was, and any other as plain CSV.

    `format` is the one that the output's ending names. `examples` are those of a file that comes in pieces.
    """
    table = sources.weights_as_column(table)
    if not table.attributes:
        raise ImputeError("a table without columns cannot be written as CSV")
    own = table.source
    source = own if isinstance(own, DelimitedSource) and len(own.table) == len(table) else None
    separator = "\t" if format == "tsv" else ","
    if source and format != "tsv" and (format, source.format) != ("csv", "tsv"):
        separator = source.layout.grid.fields.separator
    frame = _own_frame(table, source, separator) if source else _plain_frame(table, separator)
    columns = _columns(table, source, separator, decimals, examples, jobs)
    storage = source.storage if source else Storage()
    if source and storage.byte_order_mark and not source.layout.grid.fields.lines_above:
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
    table: Table,
    source: DelimitedSource | None,
    separator: str,
    decimals: int | None,
    examples: Sequence[Examples],
    jobs: int,
) -> list[Speller]:
    marks = {a.notation.decimal_mark for a in source.table.attributes} - {""} if source else set()

    def spell(index: int) -> Speller:
        attribute, values = table.attributes[index], sources.rounded(table, index, decimals)
        if source and attribute.name in source.positions:
            own = examples[source.positions[attribute.name]] if examples else None
            return respell(source, attribute, values, separator, own)
        texts = spell_afresh(table, index, values, separator, "," if marks == {","} else ".")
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


def _blocks(frame: _Frame, columns: list[Speller], separator: str, jobs: int) -> Iterator[bytes]:
    def join(start: int) -> bytes:
        ends = frame.row_ends.slice(start, _BLOCK_ROWS)
        *others, last = (column(slice(start, start + len(ends))) for column in columns)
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


def _own_frame(table: Table, source: DelimitedSource, separator: str) -> _Frame:
    layout, fields, width = source.layout, source.layout.grid.fields, len(source.layout.names)
    headers = fields.span(np.array(layout.header, np.intp), 0, width - layout.row_names)
    records = fields.span(layout.grid.lines, 0, width)
    # What lies before, between and after those.
    starts = np.concatenate([[0], headers.ends, records.ends])
    ends = np.concatenate(
        [headers.starts, records.starts, [len(fields.data) - (not source.storage.final_line_end)]]
    )
    rest = texts_of(fields.spans(starts, ends))
    if separator != fields.separator:
        top = EXCEL_LINE.sub(b"", rest[0].as_py().encode(), count=1).decode()
        rest = pc.replace_substring(
            arrays.put(rest, np.zeros(1, np.intp), arrays.to_texts([top])), fields.separator, separator
        )
    top, *below = rest[: len(headers) + 1].to_pylist()
    for line, after in zip(layout.header, below, strict=True):
        top += _own_header(table, source, line, separator) + after
    row_ends = rest[len(headers) + 1 :]
    return _Frame(
        top.encode(), _widen(row_ends, separator, len(table.names) - width) if layout.has_totals else row_ends
    )


def _widen(row_ends: Texts, separator: str, added: int) -> Texts:
    """Give a row of totals the cells that the records have gained."""
    if added <= 0:
        return row_ends
    totals = rf"(?<=[\r\n])[^\r\n]*{re.escape(separator)}[^\r\n]*"
    last = re.sub(totals, lambda found: found[0] + separator * added, row_ends[-1].as_py())
    return arrays.put(row_ends, np.array([len(row_ends) - 1]), arrays.to_texts([last]))


def _own_header(table: Table, source: DelimitedSource, line: int, separator: str) -> str:
    layout, fields = source.layout, source.layout.grid.fields
    own = texts_of(fields.line(line)).to_pylist()
    if separator != fields.separator:
        own = _name_fields(tuple(cells_of(fields, line)), separator)
    own = [""] * layout.row_names + own + [""] * len(layout.names)
    fresh = _name_fields(table.names, separator) if line == layout.header[0] else [""] * len(table.names)
    names = [
        own[source.positions[name]] if name in source.positions else new
        for name, new in zip(table.names, fresh, strict=True)
    ]
    return separator.join(names[1:] if layout.row_names and not names[0] else names)

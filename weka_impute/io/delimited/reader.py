"""Bytes to a table, and what is kept of them so that the file can be written back."""

import codecs
import shlex
from dataclasses import dataclass, replace

import numpy as np

from weka_impute.common import limits
from weka_impute.errors import ImputeError
from weka_impute.io.adjusting import in_order
from weka_impute.io.delimited import numbers
from weka_impute.io.delimited.columns import Reading
from weka_impute.io.delimited.dialect import Dialect
from weka_impute.io.delimited.fields import Fields, texts_of
from weka_impute.io.delimited.layout import Layout, empty_rows_are_records, find_layout
from weka_impute.io.delimited.separators import find_separator
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.sources import TableSource, relation_name, weights_from_column
from weka_impute.io.text import decode
from weka_impute.table import Attribute, Floats, Ints, Kind, Notation, Table


@dataclass(frozen=True)
class Storage:
    """How the text was put into bytes."""

    codec: str = "utf-8"  # one that writes no byte-order mark
    byte_order_mark: bool = False
    final_line_end: bool = True

    @classmethod
    def of(cls, first_bytes: bytes, encoding: str, last_text: bytes) -> "Storage":
        codec = codecs.lookup(encoding).name.removesuffix("-sig")
        if codec in ("utf-16", "utf-32"):
            codec += "-be" if first_bytes.startswith("\ufeff".encode(f"{codec}-be")) else "-le"
        marked = codec.startswith("utf") and first_bytes.startswith("\ufeff".encode(codec, "replace"))
        return cls(codec, marked, last_text.endswith((b"\n", b"\r")))


@dataclass(frozen=True, eq=False)
class DelimitedSource(TableSource):
    layout: Layout
    readings: dict[int, Reading]
    storage: Storage

    def exact_text(self, name: str) -> tuple[Ints, list[str]] | None:
        position = self.positions.get(name)
        if position is None or (attribute := self.table.attributes[position]).kind is not Kind.NUMERIC:
            return None
        spans = self.layout.grid.content(position)[0]
        rows = np.flatnonzero((spans.lengths > 15) & ~np.isnan(self.table.cells[:, position]))
        if not len(rows) or not (
            readings := numbers.readings(numbers.without_limits(texts_of(spans.take(rows))))
        ):
            return None
        mark = attribute.notation.decimal_mark
        long, texts = numbers.inexact(max(readings, key=lambda found: found.notation.decimal_mark == mark))
        return (rows[long], texts) if texts else None

    def check_conversion(self) -> None:
        for reading in self.readings.values():
            if reading.limit:
                flag = shlex.quote(f"{reading.attribute.name}=numeric")
                raise ImputeError(
                    f"{reading.limit} is a limit, which the output cannot hold among numbers: keep the "
                    f"format or write CSV, or give --type {flag} to write the bare number"
                )

    def nanoseconds(self, name: str) -> Ints | None:
        return self.readings[self.positions[name]].nanoseconds if name in self.positions else None


def read_table(data: bytes, name: str, options: ReadOptions, jobs: int = 1) -> Table:
    """Read a CSV or TSV file, or stop where it can be read in two ways.

    >>> table = read_table(b"town;rain\\nBern;1,5\\nLyon;\\n", "rain.csv", ReadOptions())
    >>> table.cells[:, 1], table.attributes[0].labels
    (array([1.5, nan]), ('Bern', 'Lyon'))
    """
    text, codec = data, "utf-8"
    if options.encoding or not data.isascii():
        decoded, codec = decode(data, options.encoding, name)
        text = decoded.encode()
        del decoded
    check_start(text, name)
    fields = Fields(text, find_separator(text, options.separator, name), jobs)
    return read_fields(fields, Storage.of(data, codec, text), name, options, jobs)


def read_fields(fields: Fields, storage: Storage, name: str, options: ReadOptions, jobs: int) -> Table:
    layout = find_layout(fields, name, options)
    dialect = Dialect.given(layout, options, name)
    layout = _with_empty_records(layout, name, options)
    cells = empty_cells(layout, name)
    readings = dialect.read(layout.grid, range(len(layout.names)), cells, jobs)
    dialect = dialect.settled(readings, len(cells))
    misread = [at for at, reading in readings.items() if _differs(reading, dialect.columns[at].notation)]
    readings |= dialect.read(layout.grid, misread, cells, jobs)
    return to_table(layout, dialect, readings, cells, storage)


def check_start(text: bytes, name: str) -> None:
    if 0 in text[:4]:
        raise ImputeError(f"{name} starts with NUL bytes: if it is text, try --encoding utf-16-le")


def empty_cells(layout: Layout, name: str) -> Floats:
    limits.check_unpacked(8 * len(layout.grid) * len(layout.names), name)
    return np.empty((len(layout.grid), len(layout.names)), order="F")


def to_table(
    layout: Layout, dialect: Dialect, readings: dict[int, Reading], cells: Floats, storage: Storage
) -> Table:
    attributes = [
        replace(readings[at].attribute, notation=own.notation) for at, own in enumerate(dialect.columns)
    ]
    if layout.header and not layout.names[0] and not dialect.columns[0].kind:
        attributes[0] = _as_row_names(layout, attributes[0], cells[:, 0])
    for at, own in enumerate(dialect.columns):
        if own.type == "ordinal":
            attributes[at], cells[:, at] = in_order(attributes[at], cells[:, at], own.order, declared=False)
    table = Table(cells, tuple(attributes), relation=relation_name(dialect.file_name))
    named_tsv = dialect.file_name.lower().removesuffix(".gz").endswith((".tsv", ".tab"))
    gap_words = tuple(
        sorted({word for reading in readings.values() for word in reading.gaps if word.strip()})
    )
    source = DelimitedSource(
        table, layout, readings, storage, format="tsv" if named_tsv else "csv", gap_words=gap_words
    )
    return weights_from_column(replace(table, source=source))


def _with_empty_records(layout: Layout, name: str, options: ReadOptions) -> Layout:
    """Empty rows at the end are a spreadsheet's leftovers, unless the file has no others."""
    grid, width = layout.grid, len(layout.names)
    with_them = layout.with_empty_records(width > 1 and (options.empty_rows == "fill" or not len(grid)))
    if with_them is layout:
        return layout
    has_empty_cells = (not (len(grid) and grid.content(column)[0].lengths.all()) for column in range(width))
    first = grid.fields.line_number(layout.empty_rows[0])
    return with_them if empty_rows_are_records(name, first, has_empty_cells, width, options) else layout


def _differs(reading: Reading, settled: Notation) -> bool:
    choice = settled.date_order if reading.attribute.kind is Kind.DATE else settled.decimal_mark
    is_other = bool(reading.question) and choice != reading.choices[0]
    return is_other or not reading.doubtful.keys().isdisjoint(settled.not_na)


def _as_row_names(layout: Layout, attribute: Attribute, out: Floats) -> Attribute:
    """The unnamed index that R and pandas write first is not data: it would predict from the rows' order."""
    named = np.flatnonzero(~np.isnan(out))
    is_key = len(np.unique(out[named])) == len(out) > 0
    has_fractions = attribute.kind is Kind.NUMERIC and not attribute.integer
    if not layout.row_names and (has_fractions or not is_key):
        return attribute
    if not (labels := attribute.labels):
        labels = texts_of(layout.grid.content(0)[0].take(named)).to_pylist()
        out[named] = np.arange(len(named))
    return Attribute(attribute.name, Kind.STRING, labels, inferred=True, notation=attribute.notation)

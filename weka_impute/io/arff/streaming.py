"""Fills an ARFF file piece by piece, in one pass."""

import shutil
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, pairwise
from typing import BinaryIO, cast

import numpy as np

from weka_impute.common import limits
from weka_impute.io import streaming, text
from weka_impute.io.arff.header import Header, Unfinished, read_header
from weka_impute.io.arff.reader import naming_lines, read_piece, with_declared_class
from weka_impute.io.arff.writer import write_header, write_piece
from weka_impute.io.incoming import Incoming, joined, spooling
from weka_impute.io.streaming import Filling
from weka_impute.io.text import Text, count_lines
from weka_impute.table import Attribute, Kind, Table


def stream(source: Incoming, filling: Filling) -> Table | None:
    """Write the filled file, or return the whole table if all rows have a say in its columns' types."""
    runs = Text(source, filling.options.encoding).runs()
    top, header = _top(runs, source.name)
    fitted = {attribute.name: attribute for attribute in filling.options.like}
    pairs = [(own, fitted[own.name]) for own in header.attributes if own.name in fitted]
    if filling.options.types or not all(_keeps_type(*pair) for pair in pairs):
        whole = joined(chain([top], runs), source.name)
        return with_declared_class(read_piece(whole, header, source.name, filling.options, filling.jobs))
    tables = _tables(chain([top], runs), header, source.name, filling)
    if any(_may_be_redeclared(*pair, filling) for pair in pairs):
        _write_header_last(tables, fitted, filling)
    else:
        _write_at_once(tables, filling)
    return None


def _top(runs: Iterator[bytes], name: str) -> tuple[bytes, Header]:
    """Enough lines to hold the header."""
    top = next(runs, b"")
    while True:
        with naming_lines(top, name):
            try:
                return top, read_header(top, name)
            except Unfinished:
                length = len(top)
                while len(top) <= 3 * length and (run := next(runs, b"")):
                    top += run
                if len(top) == length:
                    raise
        limits.check_unpacked(len(top), name)


def _keeps_type(own: Attribute, fitted: Attribute) -> bool:
    if own.is_nominal and not own.labels:
        return False  # a sparse row leaves out whichever label comes first
    return fitted.is_text or own.kind is fitted.kind or (own.kind is Kind.STRING and fitted.is_nominal)


def _may_be_redeclared(own: Attribute, fitted: Attribute, filling: Filling) -> bool:
    lacks_labels = own.is_nominal and not set(own.labels).issuperset(fitted.labels)
    return lacks_labels or (own.integer and own.name in filling.fractional)


def _tables(runs: Iterable[bytes], header: Header, name: str, filling: Filling) -> Iterator[Table]:
    lines_above, most_lines = 0, max(text.LINES, streaming.CELLS // len(header.attributes))
    for run in runs:
        for piece in _cut(run, header.end, most_lines):
            table = read_piece(piece, header, name, filling.options, filling.jobs, lines_above)
            lines_above += count_lines(piece)
            # A string that a sparse row omits is the column's first in the whole file.
            firsts = (replace(a, labels=a.labels[:1]) if a.is_text else a for a in table.attributes)
            header = replace(header, attributes=tuple(firsts), end=0)
            yield with_declared_class(table)


def _cut(run: bytes, start: int, most_lines: int) -> Iterator[bytes]:
    """A few bytes of sparse rows can stand for many cells."""
    line_end = b"\n" if b"\n" in run else b"\r"
    ends = np.flatnonzero(np.frombuffer(run, np.uint8)[start:-1] == ord(line_end)) + start + 1
    edges = [0, *ends[most_lines::most_lines].tolist(), len(run)]
    return (run[begin:end] for begin, end in pairwise(edges))


def _write_at_once(tables: Iterator[Table], filling: Filling) -> None:
    for number, table in enumerate(map(filling.fill, tables)):
        output = filling.output()
        if not number:
            write_header(table, output)
        write_piece(table, output, filling.decimals, filling.jobs)
        output.flush()


def _write_header_last(tables: Iterator[Table], fitted: dict[str, Attribute], filling: Filling) -> None:
    """The rows wait in a temporary file, until it is known what the header must declare."""
    added: dict[str, set[str]] = {}
    broken, came_broken = set[str](), set[str]()  # integer columns with fractions
    with spooling() as rows:
        for table in tables:
            last = write_piece(filling.fill(table), cast(BinaryIO, rows), filling.decimals, filling.jobs)
            own = {attribute.name: attribute for attribute in table.attributes}
            for attribute in last.attributes:
                was = own.get(attribute.name, attribute)
                if attribute.is_nominal:
                    added.setdefault(attribute.name, set()).update(attribute.labels[len(was.labels) :])
                elif was.integer and not attribute.integer:
                    broken.add(attribute.name)
            cells = zip(table.attributes, table.cells.T, strict=True)
            came_broken |= {a.name for a, values in cells if a.integer and (values > np.floor(values)).any()}

        def declared(attribute: Attribute) -> Attribute:
            name = attribute.name
            if added.get(name):
                new = (label for label in fitted[name].labels if label in added[name])
                return replace(attribute, labels=(*own[name].labels, *new))
            return replace(attribute, integer=name in came_broken) if name in broken else attribute

        rows.seek(0)
        write_header(replace(last, attributes=tuple(map(declared, last.attributes))), filling.output())
        shutil.copyfileobj(rows, filling.output())

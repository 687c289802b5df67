"""A Table to ARFF text."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, BinaryIO

import numpy as np

from weka_impute.common import limits
from weka_impute.common.parallel import thread_map
from weka_impute.errors import ImputeError
from weka_impute.io import sources
from weka_impute.io.arff.header import header_lines
from weka_impute.io.arff.numbers import format_few
from weka_impute.io.arff.patching import Patcher, can_patch
from weka_impute.io.arff.source import ArffSource
from weka_impute.io.arff.spelling import Speller
from weka_impute.io.dates import check_pattern, format_dates, iso_pattern, parse_dates
from weka_impute.io.spans import Bytes, Positions, Spans
from weka_impute.table import Attribute, Floats, Kind, Mask, Table

BLOCK_CELLS = 1 << 16
_BLOCKS_HELD = 32  # in memory at one time
_SHORT_YEAR = re.compile("(?<!y)yy?(?!y)")


def write_table(table: Table, stream: BinaryIO, *, decimals: int | None = None, jobs: int = 1) -> None:
    """Write UTF-8 that WEKA reads. `decimals` rounds the numbers filled since the table was read."""
    table = _prepared(table, decimals)
    write_header(table, stream)
    _write_rows(table, stream, jobs)


def write_piece(table: Table, stream: BinaryIO, decimals: int | None, jobs: int) -> Table:
    """Write the rows alone, and return the table with the declarations that they need."""
    table = _prepared(table, decimals)
    _write_rows(table, stream, jobs)
    return table


def write_header(table: Table, stream: BinaryIO) -> None:
    source = _source(table)
    lines = header_lines(table.relation, table.attributes, source.header if source else None)
    newline = _newline(source)
    stream.write("".join(line + newline for line in lines).encode())


def _source(table: Table) -> ArffSource | None:
    return table.source if isinstance(table.source, ArffSource) else None


def _newline(source: ArffSource | None) -> str:
    return (source and source.header.newline) or "\n"


def _prepared(table: Table, decimals: int | None) -> Table:
    _check(table)
    if decimals is not None:
        columns = [sources.rounded(table, column, decimals) for column in range(len(table.attributes))]
        table = table.with_cells(np.column_stack(columns))
    attributes = (_fitted(a, table.cells[:, c], _source(table)) for c, a in enumerate(table.attributes))
    return replace(table, attributes=tuple(attributes))


def _write_rows(table: Table, stream: BinaryIO, jobs: int) -> None:
    source, speller = _source(table), Speller(table.attributes, len(table))
    if source and can_patch(table, source):
        _write_blocks(Patcher(table, source, speller).patch, source.blocks, stream, jobs)
    else:
        step = max(1, BLOCK_CELLS // len(table.attributes))
        blocks = [slice(start, start + step) for start in range(0, len(table), step)]
        _write_blocks(_Renderer(table, source, speller, _newline(source)).render, blocks, stream, jobs)


def _write_blocks(
    write_block: Callable[[Any], Bytes], blocks: Sequence[Any], stream: BinaryIO, jobs: int
) -> None:
    for start in range(0, len(blocks), _BLOCKS_HELD):
        for text in thread_map(write_block, blocks[start : start + _BLOCKS_HELD], jobs):
            stream.write(text.data)


def _check(table: Table) -> None:
    if not table.attributes:
        raise ImputeError("ARFF cannot hold a table without columns")
    if (table.label_counts > limits.LABELS).any():
        raise ImputeError(f"column {table.names[table.label_counts.argmax()]!r} has {limits.TOO_MANY_LABELS}")
    lists = [("column name", table.names)]
    lists += [(f"label of {a.name!r}", a.labels) for a in table.attributes if a.is_nominal]
    for what, texts in lists:
        if len(set(texts)) < len(texts):
            raise ImputeError(
                f"ARFF cannot hold {Counter(texts).most_common(1)[0][0]!r} twice as a {what}: rename one"
            )


def _fitted(attribute: Attribute, values: Floats, source: ArffSource | None) -> Attribute:
    """The attribute with a declaration that can hold its cells."""
    if attribute.kind is Kind.DATE:
        return replace(attribute, date_format=_date_format(attribute.date_format, values, source))
    if attribute.integer and (values > np.floor(values)).any():  # some readers would cut the fractions off
        return replace(attribute, integer=source is not None and attribute.name in source.fractions)
    return attribute


def _date_format(declared: str | None, millis: Floats, source: ArffSource | None) -> str:
    pattern = declared or iso_pattern(millis)
    check_pattern(pattern)
    if source is None and _SHORT_YEAR.search(pattern) and np.isfinite(millis).any():
        extremes = [np.nanmin(millis), np.nanmax(millis)]
        again = parse_dates(format_dates(extremes, pattern), pattern)
        if not (np.abs(again - extremes) < 1e12).all():  # they would be read in another century
            pattern = _SHORT_YEAR.sub("yyyy", pattern)
    return pattern


class _Renderer:
    """Writes rows from the cells, for a table that has no ARFF source or no longer its layout."""

    def __init__(self, table: Table, source: ArffSource | None, speller: Speller, newline: str) -> None:
        self.table, self.speller, self.newline = table, speller, newline
        self.weights = table.row_weights
        self.sparse = np.zeros(len(table), bool)
        if source and len(source.sparse):
            self.sparse[:] = source.sparse if len(source.sparse) == len(table) else source.sparse.all()
        self.kept_cells, self.kept_words = _words_to_keep(table, source)

    def render(self, block: slice) -> Bytes:
        cells, sparse = self.table.cells[block], self.sparse[block]
        written = self.speller.must_write(cells, sparse)
        places, counts = np.flatnonzero(written), written.sum(axis=1)
        rows = np.repeat(np.arange(len(cells)), counts)
        columns, values = places - rows * cells.shape[1], cells.ravel()[places]
        # Each row is an opening, a lead and a word for each cell, and a closing.
        leads = 2 * (np.arange(len(places)) + rows) + 1
        closings = 2 * np.cumsum(counts + 1) - 1
        offset = block.start * cells.shape[1]
        kept = slice(*np.searchsorted(self.kept_cells, [offset, offset + cells.size]))
        parts = [
            (closings - 2 * counts - 1, Spans.of(["", "{"]).take(sparse.astype(np.intp))),
            (leads, self.speller.lead(columns, sparse[rows], np.diff(rows, prepend=-1) != 0)),
            (leads + 1, self.speller.words(values, columns)),
            (leads[np.searchsorted(places, self.kept_cells[kept] - offset)] + 1, self.kept_words.take(kept)),
            (closings, self._closings(sparse, self.weights[block])),
        ]
        return Spans.placed(closings[-1] + 1, parts).join()

    def _closings(self, sparse: Mask, weights: Floats) -> Spans:
        weighted = np.flatnonzero(weights != 1)
        parts = [Spans.repeated(",{", len(weighted)), format_few(weights[weighted].astype(np.float64))]
        parts.append(Spans.repeated("}", len(weighted)))
        return Spans.beside(
            Spans.of(["", "}"]).take(sparse.astype(np.intp)),
            Spans.placed(len(weights), [(weighted, Spans.beside(*parts))]),
            Spans.repeated(self.newline, len(weights)),
        )


def _words_to_keep(table: Table, source: ArffSource | None) -> tuple[Positions, Spans]:
    """The unchanged cells whose text says more than their value: long numbers, and dates with their zones."""
    dates = source.dates if source else {}
    places, parts, count = [np.empty(0, np.intp)], [], 0
    for column, attribute in enumerate(table.attributes):
        name = attribute.name
        if attribute.kind is Kind.NUMERIC and (exact := table.source.exact_text(name)):
            rows, values, words = (
                np.asarray(exact[0]),
                np.array(list(map(float, exact[1]))),
                Spans.of(exact[1]),
            )
        elif (
            source
            and name in dates
            and source.attributes[source.columns[name]].date_format == attribute.date_format
        ):
            rows, values, words = dates[name]
        else:
            continue
        same = np.flatnonzero((rows < len(table)) & (values != 0) & np.isfinite(values))
        same = same[table.cells[rows[same], column] == values[same]]
        places.append(rows[same] * len(table.attributes) + column)
        parts.append((slice(count, count := count + len(same)), words.take(same)))
    order = np.argsort(cells := np.concatenate(places))
    return cells[order], Spans.placed(count, parts).take(order)

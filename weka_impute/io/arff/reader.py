"""ARFF text to a Table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace

import numpy as np

from weka_impute.common import limits
from weka_impute.common.parallel import thread_map
from weka_impute.errors import ImputeError
from weka_impute.io.adjusting import adjust
from weka_impute.io.arff.header import Header, read_header
from weka_impute.io.arff.rows import block_ranges, split_rows
from weka_impute.io.arff.source import ArffSource, Block
from weka_impute.io.arff.values import Decoder, Texts, decode_weights
from weka_impute.io.arff.words import InvalidLine
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.spans import Positions
from weka_impute.io.text import count_lines, decode
from weka_impute.table import Attribute, Floats, Kind, Mask, Table

MANY_BYTES = 400_000  # from here on, Arrow's number parser saves more than its import costs


@dataclass(frozen=True)
class _Decoded:
    start: int
    end: int
    values: Floats
    places: Positions | slice  # of the values among the block's cells, row after row
    sparse: Mask
    weights: Floats
    texts: Texts


def read_table(data: bytes, name: str, options: ReadOptions, jobs: int = 1) -> Table:
    """The table in an ARFF file's bytes, without a class."""
    if options.encoding or not data.isascii():
        data = decode(data, options.encoding, name)[0].encode()
    with naming_lines(data, name):
        header = read_header(data, name)
    return read_piece(data, header, name, options, jobs)


def with_declared_class(table: Table) -> Table:
    """The class is the last target that the header names, or else the last attribute."""
    outputs = [index for index, attribute in enumerate(table.attributes) if attribute.output]
    return replace(table, class_index=max(outputs, default=len(table.attributes) - 1))


def read_piece(
    data: bytes, header: Header, name: str, options: ReadOptions, jobs: int, lines_above: int = 0
) -> Table:
    """The rows from `header.end` on, in whole lines of UTF-8."""
    if not data.endswith((b"\n", b"\r")):
        data += (header.newline or "\n").encode()
    gap_words = [own.notation.na_values for own in options.by_column([a.name for a in header.attributes])]
    with naming_lines(data, name, lines_above):
        attributes, decoded = _read_rows(data, header.end, header.attributes, gap_words, jobs)
    limits.check_unpacked(8 * len(attributes) * sum(len(part.sparse) for part in decoded), name)
    cells, blocks = _assemble(decoded, attributes)
    sparse = np.concatenate([np.empty(0, bool), *(part.sparse for part in decoded)])
    weights = np.concatenate([np.empty(0), *(part.weights for part in decoded)])
    source = ArffSource(data, header, attributes, blocks, sparse, weights.copy())
    table = Table(
        cells, attributes, weights if (weights != 1).any() else None, None, header.relation, source=source
    )
    table = adjust(table, options)
    return replace(table, source=replace(source, marked_gaps=table.gaps)) if options.names_gaps else table


@contextmanager
def naming_lines(data: bytes, name: str, lines_above: int = 0) -> Iterator[None]:
    try:
        yield
    except InvalidLine as error:
        line = lines_above + count_lines(data[: error.position]) + 1
        raise ImputeError(f"{name}, line {line}: {error}") from None


@contextmanager
def _counting_from(start: int) -> Iterator[None]:
    try:
        yield
    except InvalidLine as error:
        error.position += start
        raise


def _read_rows(
    data: bytes, start: int, attributes: Sequence[Attribute], gap_words: Sequence[Sequence[str]], jobs: int
) -> tuple[tuple[Attribute, ...], list[_Decoded]]:
    decoder, width = Decoder(attributes, gap_words, len(data) - start > MANY_BYTES), len(attributes)

    def read_block(span: tuple[int, int]) -> _Decoded:
        with _counting_from(span[0]):
            rows = split_rows(data[slice(*span)], width)
            values, texts = decoder.decode(rows.cells, rows.columns)
            weights = np.ones(len(rows.counts))
            if len(rows.weights):
                weights[rows.weighted] = decode_weights(rows.weights)
        places = rows.row_numbers * width + rows.columns if rows.sparse.any() else slice(None)
        return _Decoded(*span, values, places, rows.sparse, weights, texts)

    decoded = thread_map(read_block, block_ranges(data, start), jobs)
    return _number_texts(decoded, attributes, jobs), decoded


def _number_texts(
    decoded: list[_Decoded], attributes: Sequence[Attribute], jobs: int
) -> tuple[Attribute, ...]:
    """Give each string its position among the column's strings, in order of appearance."""
    known = [dict.fromkeys(a.labels[:1] if a.is_text else (), 0) for a in attributes]  # from an earlier piece
    for part in decoded:
        codes = [known[column].setdefault(text, len(known[column])) for column, text, _ in part.texts.entries]
        part.values[part.texts.cells] = np.array(codes)[part.texts.which]
    any_sparse = any(part.sparse.any() for part in decoded)
    numbered = list(attributes)
    for column, attribute in enumerate(attributes):
        if attribute.is_text:  # as in WEKA, a string that a sparse row omits is the column's first
            numbered[column] = replace(attribute, labels=tuple(known[column]) or ("",) * any_sparse)
        if attribute.kind is Kind.RELATIONAL:
            bags = [
                (t, part.start + at) for part in decoded for c, t, at in part.texts.entries if c == column
            ]
            _check_nested_rows(attribute, bags, jobs)
    return tuple(numbered)


def _check_nested_rows(attribute: Attribute, bags: list[tuple[str, int]], jobs: int) -> None:
    texts = [f"{text}\n".encode() for text, _ in bags]
    try:
        _read_rows(b"".join(texts), 0, attribute.children, [()] * len(attribute.children), jobs)
    except InvalidLine as error:
        bag = np.searchsorted(np.cumsum([len(text) for text in texts]), error.position, side="right")
        raise InvalidLine(bags[bag][1], f"in the nested rows of {attribute.name!r}, {error}") from None


def _assemble(decoded: list[_Decoded], attributes: tuple[Attribute, ...]) -> tuple[Floats, tuple[Block, ...]]:
    cells = np.zeros((sum(len(part.sparse) for part in decoded), len(attributes)))
    blocks, row = [], 0
    for part in decoded:
        rows = slice(row, row := row + len(part.sparse))
        cells[rows].reshape(-1)[part.places] = part.values
        blocks.append(Block(part.start, part.end, rows, part.values))
    cells[:, [a.is_nominal and not a.labels for a in attributes]] = np.nan  # no first label to stand for
    return cells, tuple(blocks)

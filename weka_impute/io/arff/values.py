"""Turns the words of cells into the numbers that a Table holds."""

import difflib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.io.arff import numbers
from weka_impute.io.arff.header import DEFAULT_DATE_FORMAT
from weka_impute.io.arff.words import InvalidLine, inside_quotes, unquote, unquote_all
from weka_impute.io.dates import parse_dates
from weka_impute.io.spans import Positions, Spans
from weka_impute.table import Attribute, Floats, Kind, Mask

KEEL_GAP = "<null>"


@dataclass(frozen=True)
class Texts:
    """The string and relational cells of a block, which get their numbers once all blocks are read."""

    cells: Positions
    which: Positions  # of the entries
    entries: list[tuple[int, str, int]]  # column, text and position in the block, by first appearance


def is_gap(words: Spans) -> Mask:
    return (words.lengths == 1) & (words.first_bytes() == ord("?"))


@dataclass(frozen=True)
class _Type:
    """What decides a word's value. Columns that agree on it share their work, which wide tables need."""

    kind: Kind
    labels: tuple[str, ...]
    pattern: str | None
    gap_words: frozenset[str]

    @cached_property
    def codes(self) -> dict[str, int]:
        return {label: code for code, label in enumerate(self.labels)}

    def value(self, word: str) -> float | None:
        text = unquote(word)
        if word == "?":
            return math.nan
        if text in self.codes:
            return self.codes[text]
        if self.kind is Kind.NUMERIC and (plain := numbers.plain_number(text)):
            return float(plain)
        return math.nan if word == KEEL_GAP or text in self.gap_words else None

    def complaint(self, text: str) -> str:
        if self.kind is Kind.NUMERIC:
            return "is not a number; write numbers like 1234.5, and a bare ? for a missing value"
        if self.kind is Kind.DATE:
            return f"is not a date in the format {self.pattern!r}; correct it, or the format in the header"
        by_case = {label.strip().casefold(): label for label in self.labels[:5000]}
        if close := difflib.get_close_matches(text.strip().casefold(), by_case, n=1):
            return f"is not a declared label; write {by_case[close[0]]!r}, or add it to the header"
        return "is not a declared label; add it to the header, or write a bare ? for a missing value"


class Decoder:
    """Reads the cells of one file. Each distinct word of a block is converted once."""

    def __init__(
        self, attributes: Sequence[Attribute], gap_words: Sequence[Sequence[str]], many: bool
    ) -> None:
        types = [
            _Type(a.kind, a.labels, a.date_format, frozenset(gaps))
            for a, gaps in zip(attributes, gap_words, strict=True)
        ]
        numbering = {type_: number for number, type_ in enumerate(dict.fromkeys(types))}
        self.names = [attribute.name for attribute in attributes]
        self.types = list(numbering)
        self.type_of = np.array([numbering[type_] for type_ in types])
        self.is_text = np.array([attribute.is_text for attribute in attributes])
        self.in_bulk = np.array([many and attribute.kind is Kind.NUMERIC for attribute in attributes])

    def decode(self, words: Spans, columns: Positions) -> tuple[Floats, Texts]:
        values, gaps = np.full(len(words), np.nan), is_gap(words)
        pending = ~gaps

        def cells_of(wanted: Mask) -> Positions:
            return np.flatnonzero(wanted.take(columns) & pending) if wanted.any() else np.empty(0, np.intp)

        def settle(cells: Positions, found: Floats) -> None:
            values[cells], pending[cells] = found, ~np.isfinite(found)

        if len(cells := cells_of(self.in_bulk)):
            settle(cells, numbers.parse_many(words.take(cells)))
        for number, type_ in enumerate(self.types):
            if type_.kind is Kind.DATE and len(cells := cells_of(self.type_of == number)):
                settle(cells, _dates(words.take(cells), type_.pattern or DEFAULT_DATE_FORMAT))
        text_cells = cells_of(self.is_text)
        pending[text_cells] = False
        cells = np.flatnonzero(pending)
        values[cells] = self._word_by_word(words.take(cells), columns[cells])
        return values, _texts(text_cells, words.take(text_cells), columns[text_cells])

    def _word_by_word(self, words: Spans, columns: Positions) -> Floats:
        types = self.type_of.take(columns)
        chosen, inverse = words.distinct(types)
        texts = words.take(chosen).texts()
        values = [self.types[t].value(word) for t, word in zip(types[chosen].tolist(), texts, strict=True)]
        if None in values:
            cell, text = chosen[values.index(None)], unquote(texts[values.index(None)])
            complaint = self.types[types[cell]].complaint(text)
            raise InvalidLine(
                words.starts[cell], f"{text[:60]!r} in column {self.names[columns[cell]]!r} {complaint}"
            )
        return np.array(values, np.float64).take(inverse)


def decode_weights(words: Spans) -> Floats:
    chosen, inverse = words.distinct(np.zeros(len(words), np.intp))
    texts = words.take(chosen).texts()
    weights = np.array([float(numbers.plain_number(unquote(text)) or "nan") for text in texts])
    if not (sound := np.isfinite(weights) & (weights >= 0)).all():
        cause = (
            f"the row's weight is {texts[sound.argmin()][:40]!r}; write a number of at least 0, as in {{2}}"
        )
        raise InvalidLine(words.starts[chosen[sound.argmin()]], cause)
    return weights[inverse]


def _dates(words: Spans, pattern: str) -> Floats:
    millis = parse_dates(inside_quotes(words), pattern)
    if (again := np.isnan(millis)).any():  # they may hold escapes
        millis[again] = parse_dates(unquote_all(words.take(again)), pattern)
    return millis


def _texts(cells: Positions, words: Spans, columns: Positions) -> Texts:
    if not len(cells):
        return Texts(cells, cells, [])
    chosen, inverse = words.distinct(columns)
    texts = unquote_all(words.take(chosen))
    return Texts(
        cells, inverse, list(zip(columns[chosen].tolist(), texts, words.starts[chosen].tolist(), strict=True))
    )

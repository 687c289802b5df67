"""What the reader keeps of an ARFF file, so that the writer can give it back with only its gaps replaced."""

from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property

import numpy as np

from weka_impute.io.arff.header import Header
from weka_impute.io.arff.numbers import plain_number
from weka_impute.io.arff.rows import Rows, split_rows
from weka_impute.io.arff.words import unquote
from weka_impute.io.spans import Positions, Spans
from weka_impute.table import Attribute, Floats, Kind, Mask, Source

Cells = dict[str, tuple[Positions, Floats, Spans]]
"""Rows, values and words, by the name of their column."""

_DIGITS_HELD = 15  # a float64 holds any number of so many digits


@dataclass(frozen=True, eq=False)
class Block:
    """A run of whole lines."""

    start: int
    end: int
    rows: slice
    values: Floats  # of the cells that the lines spell out


@dataclass(frozen=True, eq=False, repr=False)
class ArffSource(Source):
    data: bytes  # in UTF-8
    header: Header
    attributes: tuple[Attribute, ...]  # the header's, with the strings that the rows hold
    blocks: tuple[Block, ...]
    sparse: Mask
    weights: Floats
    marked_gaps: Mask | None = None  # every gap, if the user named markers such as -999

    @cached_property
    def columns(self) -> dict[str, int]:
        return {attribute.name: column for column, attribute in enumerate(self.attributes)}

    def split(self, block: Block) -> Rows:
        return split_rows(self.data[block.start : block.end], len(self.attributes))

    def exact_text(self, name: str) -> tuple[Positions, list[str]] | None:
        if name not in self._long_numbers:
            return None
        rows, values, words = self._long_numbers[name]
        exact = {}
        for row, value, word in zip(rows.tolist(), map(repr, values.tolist()), words.texts(), strict=True):
            if word != value and Decimal(text := plain_number(unquote(word)) or value) != Decimal(value):
                exact[row] = text
        return (np.array(list(exact)), list(exact.values())) if exact else None

    def gap_rows(self, name: str) -> Positions:
        if self.marked_gaps is not None and name in self.columns:
            return np.flatnonzero(self.marked_gaps[:, self.columns[name]])
        return self._gaps[name][0] if name in self._gaps else np.empty(0, np.intp)

    @cached_property
    def dates(self) -> Cells:
        return self._find(Kind.DATE, lambda values, _: np.isfinite(values))

    @cached_property
    def _long_numbers(self) -> Cells:
        return self._find(
            Kind.NUMERIC, lambda values, lengths: np.isfinite(values) & (lengths > _DIGITS_HELD)
        )

    @cached_property
    def fractions(self) -> Cells:
        return self._find(Kind.NUMERIC, lambda values, _: values > np.floor(values))

    @cached_property
    def _gaps(self) -> Cells:
        return self._find(None, lambda values, _: np.isnan(values))

    def _find(self, kind: Kind | None, test: Callable[[Floats, Positions], Mask]) -> Cells:
        """The cells of one kind, or of any, whose values and lengths pass a test."""
        wanted = np.array([kind in (None, attribute.kind) for attribute in self.attributes])
        found = []
        for block in self.blocks if wanted.any() else ():
            rows = self.split(block)
            cells = wanted[rows.columns] & test(block.values, rows.cells.lengths)
            words = rows.cells.take(cells)
            where = rows.columns[cells], rows.row_numbers[cells] + block.rows.start
            found.append((*where, block.values[cells], words.starts + block.start, words.lengths))
        if not found:
            return {}
        columns, numbers, values, starts, lengths = map(np.concatenate, zip(*found, strict=True))
        words = Spans(np.frombuffer(self.data, np.uint8), starts, lengths)
        order = np.argsort(columns, kind="stable")
        groups = np.split(order, np.searchsorted(columns[order], np.arange(1, len(wanted))))
        return {
            name: (numbers[group], values[group], words.take(group).compact())
            for name, group in zip(self.columns, groups, strict=True)
            if len(group)
        }

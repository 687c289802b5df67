"""A column's cells as fields: afresh, or in the manner of the column that they were read from."""

import re
from collections.abc import Callable
from functools import partial

import numpy as np
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io import sources
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.delimited import dates, numbers, quoting
from weka_impute.io.delimited.dates import DateStyle
from weka_impute.io.delimited.fields import Grid
from weka_impute.io.delimited.gaps import ALWAYS, AMONG_VALUES
from weka_impute.io.delimited.numbers import NumberStyle
from weka_impute.io.delimited.source import DelimitedSource
from weka_impute.io.times import is_zoned
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

TOP_ROWS = 200  # all their cells are examples of how to spell a fill

Column = Callable[[slice], Texts]
"""Gives a column's fields for a block of rows, so that those of all rows are never held at once."""


def _first_of_each(numbers: Ints) -> Ints:
    first = np.full(numbers.max(initial=0) + 1, len(numbers))
    np.minimum.at(first, numbers, np.arange(len(numbers)))
    return first[first < len(numbers)]


def _spread(texts: Texts, values: Floats, gap: str = "") -> Texts:
    """The texts of the observed values, with the gaps in between."""
    gaps = np.isnan(values)
    if not gaps.any():
        return texts
    return pc.fill_null(texts.take(arrays.to_arrow(np.cumsum(~gaps) - 1, gaps)), arrays.scalar(gap))


def _label_fields(attribute: Attribute, separator: str, always: bool = False) -> Texts:
    """All labels are quoted if one of them would otherwise read as a number, a truth value or a gap."""
    labels = arrays.to_texts(attribute.labels)
    always = always or not AMONG_VALUES.isdisjoint(attribute.labels)
    always = always or len({label.lower() for label in attribute.labels[:6]}) < len(attribute.labels[:6])
    always = always or bool(arrays.matches(labels, r"^[^\pL]*\d|^[-+]?(?i:inf)").any())
    return quoting.to_fields(labels, separator, always)


def spell_afresh(table: Table, index: int, values: Floats, separator: str, mark: str) -> Texts:
    attribute, observed = table.attributes[index], ~np.isnan(values)
    present = values[observed]
    if attribute.kind is Kind.DATE:
        nanoseconds = sources.nanoseconds(table, index)[observed]
        texts = dates.spell(present, dates.iso_style(present, nanoseconds, is_zoned(attribute)), nanoseconds)
    elif attribute.kind is Kind.NUMERIC:
        rows, exact = sources.exact_cells(table, index)
        texts = numbers.spell(present)
        if exact:
            texts = arrays.put(texts, (np.cumsum(observed) - 1)[rows], arrays.to_texts(exact))
        texts = pc.replace_substring(texts, ".", ",") if mark == "," else texts
    else:
        return _spread(arrays.take(_label_fields(attribute, separator), present.astype(np.intp)), values)
    return _spread(quoting.quote(texts, quoting.holding(texts, separator)), values)


def respell(source: DelimitedSource, attribute: Attribute, values: Floats, separator: str) -> Column:
    """The file's own fields, but for the cells that have changed."""
    own = partial(_own_fields, source.layout.grid, source.positions[attribute.name], separator)
    rows = source.changed_rows(attribute, values)
    if not len(rows):
        return own
    column = _Original(source, source.positions[attribute.name], own, separator)
    changed = values[rows]
    present = changed[~np.isnan(changed)]
    texts = (
        column.quantities(attribute, present) if attribute.is_quantity else column.labels(attribute, present)
    )
    texts = _spread(texts, changed, column.gap_marker(attribute))

    def patched(block: slice) -> Texts:
        inside = slice(*np.searchsorted(rows, [block.start, block.stop]).tolist())
        return arrays.put(own(block), rows[inside] - block.start, texts[inside])

    return patched


def _own_fields(grid: Grid, position: int, separator: str, rows: Ints | slice) -> Texts:
    """The fields of some rows, which are in rising order."""
    grid = grid.take(rows)
    fields = grid.raw(position).texts()
    if separator == grid.fields.separator:
        return fields
    fields = pc.ascii_trim(fields, " \t")
    return quoting.quote(fields, quoting.holding(fields, separator) & ~grid.content(position)[1])


class _Original:
    """A column as the file has it, which shows how to spell new cells."""

    def __init__(
        self, source: DelimitedSource, position: int, fields: Callable[[Ints], Texts], separator: str
    ) -> None:
        self._source, self._fields, self._separator = source, fields, separator
        self._typed, self._cells = source.columns[position], source.table.cells[:, position]
        self._observed = np.flatnonzero(~np.isnan(self._cells))
        self._examples: list[str] = fields(self._example_rows(position)).to_pylist()
        self._quoted = self._all_examples(r' *"') and not all(separator in text for text in self._examples)
        self._indent = " " * self._all_examples(" ")

    def _example_rows(self, position: int) -> Ints:
        """The first rows, and the first cell of each length and size, which a file that streams keeps."""
        spans, observed = self._source.layout.grid.raw(position), self._observed
        chosen = [
            observed[observed < TOP_ROWS],
            observed[_first_of_each((spans.ends - spans.starts)[observed])],
        ]
        if self._typed.attribute.kind is Kind.NUMERIC:
            sizes = np.abs(self._cells)
            chosen += [np.flatnonzero(sizes >= grouped)[:1] for grouped in (1e3, 1e4)]
        return np.unique(np.concatenate(chosen))

    def _all_examples(self, start: str) -> bool:
        return bool(self._examples) and all(re.match(start, text) for text in self._examples)

    def gap_marker(self, attribute: Attribute) -> str:
        gaps = self._fields(np.flatnonzero(np.isnan(self._cells))[:TOP_ROWS]).to_pylist()
        markers = AMONG_VALUES if attribute.is_quantity else ALWAYS
        return next((text for text in gaps if text.strip() in markers), "")

    def quantities(self, attribute: Attribute, values: Floats) -> Texts:
        style = self._typed.style
        if attribute.kind is Kind.DATE:
            own = style if isinstance(style, DateStyle) else dates.iso_style(values, np.zeros(1, np.int64))
            texts = dates.spell(values, own)
        else:
            style = style if isinstance(style, NumberStyle) else NumberStyle()
            style = NumberStyle(style.mark or self._source.decimal_mark, style.prefix, style.suffix)
            texts = numbers.spell_like(values, style, self._examples)
        return self._indented(quoting.quote(texts, quoting.holding(texts, self._separator) | self._quoted))

    def labels(self, attribute: Attribute, values: Floats) -> Texts:
        """A label that the column has already is copied from its first cell."""
        used, codes = np.unique(values.astype(np.intp), return_inverse=True)
        names = [attribute.labels[code] for code in used]
        markers = np.array([name in AMONG_VALUES for name in names], dtype=bool)
        fields = self._indented(
            quoting.to_fields(arrays.to_texts(names), self._separator, markers | self._quoted)
        )
        own = {label: code for code, label in enumerate(self._typed.attribute.labels)}
        if own:
            first_rows = np.full(len(own) + 1, -1)
            first_rows[self._cells[self._observed[::-1]].astype(np.intp)] = self._observed[::-1]
            rows = first_rows[[own.get(name, -1) for name in names]]
            known = np.flatnonzero(rows >= 0)
            known = known[np.argsort(rows[known])]
            copies = self._fields(rows[known])
            sound = np.flatnonzero(~quoting.opens_quote(copies))
            fields = arrays.put(fields, known[sound], arrays.take(copies, sound))
        return arrays.take(fields, codes)

    def _indented(self, texts: Texts) -> Texts:
        return arrays.join(self._indent, texts) if self._indent else texts

"""A column's cells as fields: afresh, or in the manner of the column that they were read from."""

import re

import numpy as np
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io import sources
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.delimited import dates, numbers, quoting
from weka_impute.io.delimited.dates import DateStyle
from weka_impute.io.delimited.gaps import ALWAYS, AMONG_VALUES
from weka_impute.io.delimited.numbers import NumberStyle
from weka_impute.io.delimited.source import DelimitedSource
from weka_impute.io.times import is_zoned
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

_EXAMPLES = 200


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


def respell(source: DelimitedSource, attribute: Attribute, values: Floats, separator: str) -> Texts:
    """The file's own fields, but for the cells that have changed."""
    position, grid = source.positions[attribute.name], source.layout.grid
    fields = grid.raw(position).texts()
    if separator != grid.fields.separator:
        fields = pc.ascii_trim(fields, " \t")
        fields = quoting.quote(fields, quoting.holding(fields, separator) & ~grid.content(position)[1])
    rows = source.changed_rows(attribute, values)
    if not len(rows):
        return fields
    column = _Original(source, position, fields, separator)
    changed = values[rows]
    present = changed[~np.isnan(changed)]
    texts = (
        column.quantities(attribute, present) if attribute.is_quantity else column.labels(attribute, present)
    )
    return arrays.put(fields, rows, _spread(texts, changed, column.gap_marker(attribute)))


class _Original:
    """A column as the file has it, which shows how to spell new cells."""

    def __init__(self, source: DelimitedSource, position: int, fields: Texts, separator: str) -> None:
        self._source, self._fields, self._separator = source, fields, separator
        self._typed, self._cells = source.columns[position], source.table.cells[:, position]
        self._observed = np.flatnonzero(~np.isnan(self._cells))
        rows: Ints = self._observed[:: len(self._observed) // _EXAMPLES + 1]
        if len(rows) and self._typed.attribute.kind is Kind.NUMERIC:
            rows = np.append(rows, np.nanargmax(np.abs(self._cells)))  # the one most likely to be grouped
        self._examples: list[str] = arrays.take(fields, rows).to_pylist()
        self._quoted = self._all_examples(r' *"') and not all(separator in text for text in self._examples)
        self._indent = " " * self._all_examples(" ")

    def _all_examples(self, start: str) -> bool:
        return bool(self._examples) and all(re.match(start, text) for text in self._examples)

    def gap_marker(self, attribute: Attribute) -> str:
        gaps = arrays.take(self._fields, np.flatnonzero(np.isnan(self._cells))[:_EXAMPLES]).to_pylist()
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
        marker = not AMONG_VALUES.isdisjoint(names)
        fields = self._indented(
            quoting.to_fields(arrays.to_texts(names), self._separator, self._quoted or marker)
        )
        own = {label: code for code, label in enumerate(self._typed.attribute.labels)}
        if own:
            first_rows = np.full(len(own) + 1, -1)
            first_rows[self._cells[self._observed[::-1]].astype(np.intp)] = self._observed[::-1]
            rows = first_rows[[own.get(name, -1) for name in names]]
            fields = arrays.put(fields, np.flatnonzero(rows >= 0), arrays.take(self._fields, rows[rows >= 0]))
        return arrays.take(fields, codes)

    def _indented(self, texts: Texts) -> Texts:
        return arrays.join(self._indent, texts) if self._indent else texts

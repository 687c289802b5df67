"""A column's cells as fields: afresh, or in the manner of the column that they were read from."""

import re
from collections.abc import Callable, Collection, Hashable

import numpy as np
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io import sources
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.delimited import clocks, dates, numbers, quoting
from weka_impute.io.delimited.columns import GAPS, GAPS_AMONG_VALUES
from weka_impute.io.delimited.fields import Grid, texts_of
from weka_impute.io.delimited.reader import DelimitedSource
from weka_impute.io.times import is_zoned
from weka_impute.table import Attribute, Floats, Ints, Kind, Table

_TOP_ROWS = 200  # all their cells are examples of how to spell a fill

Speller = Callable[[slice], Texts]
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
    always = always or not GAPS_AMONG_VALUES.isdisjoint(attribute.labels)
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


class Examples:
    """Fields of a column that show how to spell its fills. They can be gathered piece by piece."""

    def __init__(self) -> None:
        self.values: dict[Hashable, str] = {}  # the top rows, and the first of each length, size and zone
        self.labels: dict[str, str] = {}  # the first field that has each

    def add(
        self,
        grid: Grid,
        position: int,
        attribute: Attribute,
        cells: Floats,
        labels: Collection[str],
        rows_above: int = 0,
    ) -> None:
        spans, observed = grid.raw(position), np.flatnonzero(~np.isnan(cells))

        def fields(rows: list[int]) -> list[str]:
            chosen, data = spans.take(np.array(rows, np.intp)), grid.fields.data
            return [
                data[a:b].decode() for a, b in zip(chosen.starts.tolist(), chosen.ends.tolist(), strict=True)
            ]

        top, firsts = (
            observed[observed < _TOP_ROWS - rows_above],
            observed[_first_of_each(spans.lengths[observed])],
        )
        rows: dict[Hashable, int] = dict(zip((top + rows_above).tolist(), top.tolist(), strict=True))
        rows |= {("length", int(spans.lengths[row])): row for row in firsts.tolist()}
        for size in (1e3, 1e4) if attribute.kind is Kind.NUMERIC else ():
            if (is_large := np.abs(cells) >= size).any():
                rows["size", size] = int(is_large.argmax())
        if is_zoned(attribute):
            zones, codes = arrays.distinct(
                pc.replace_substring_regex(texts_of(spans.take(observed)), r"^.*:[\d.]+( ?[-+A-Z])", r"\1")
            )
            rows |= {
                ("zone", zone): row
                for zone, row in zip(zones[:30].to_pylist(), observed[_first_of_each(codes)], strict=False)
            }
        for key in rows.keys() & self.values.keys():
            del rows[key]
        self.values.update(zip(rows, fields(list(rows.values())), strict=True))
        if attribute.labels and (wanted := set(labels) - self.labels.keys()):
            firsts = observed[_first_of_each(cells[observed].astype(np.intp))]
            named = zip((attribute.labels[int(code)] for code in cells[firsts].tolist()), firsts, strict=True)
            new = {label: row for label, row in named if label in wanted}
            self.labels.update(zip(new, fields(list(new.values())), strict=True))

    def all_start(self, pattern: str) -> bool:
        return bool(self.values) and all(re.match(pattern, text) for text in self.values.values())


def respell(
    source: DelimitedSource, attribute: Attribute, values: Floats, separator: str, examples: Examples | None
) -> Speller:
    """The file's own fields, but for the cells that have changed."""
    position, grid = source.positions[attribute.name], source.layout.grid

    def own(rows: Ints | slice) -> Texts:
        return _for_separator(texts_of(grid.take(rows).raw(position)), grid, separator)

    rows = source.changed_rows(attribute, values)
    if not len(rows):
        return own
    was, cells, changed = source.table.attributes[position], source.table.cells[:, position], values[rows]
    present, labels = changed[~np.isnan(changed)], []
    if not attribute.is_quantity:
        used, codes = np.unique(present.astype(np.intp), return_inverse=True)
        labels = [attribute.labels[code] for code in used]
    if examples is None:
        (examples := Examples()).add(grid, position, was, cells, labels)
    quoted = examples.all_start(r' *"') and not all(separator in text for text in examples.values.values())
    indent = " " * (examples.all_start(" ") and separator == grid.fields.separator)
    if attribute.is_quantity:
        texts = spell_quantities(attribute.kind, present, was, examples)
        texts = _indented(quoting.quote(texts, quoting.holding(texts, separator) | quoted), indent)
    else:
        # A label that the column has already is copied from its first cell.
        texts = _for_separator(arrays.to_texts([examples.labels.get(x, "") for x in labels]), grid, separator)
        if len(new := np.flatnonzero((np.diff(arrays.offsets_of(texts)) == 0) | quoting.opens_quote(texts))):
            markers = np.array([labels[at] in GAPS_AMONG_VALUES for at in new], dtype=bool)
            fresh = quoting.to_fields(
                arrays.to_texts([labels[at] for at in new]), separator, markers | quoted
            )
            texts = arrays.put(texts, new, _indented(fresh, indent))
        texts = arrays.take(texts, codes)
    if len(present) < len(changed):
        gaps = own(np.flatnonzero(np.isnan(cells))[:_TOP_ROWS]).to_pylist()
        usual = GAPS_AMONG_VALUES if attribute.is_quantity else GAPS
        texts = _spread(texts, changed, next((text for text in gaps if text.strip() in usual), ""))

    def patched(block: slice) -> Texts:
        inside = slice(*rows.searchsorted((block.start, block.stop)).tolist())
        return arrays.put(own(block), rows[inside] - block.start, texts[inside])

    return patched


def _for_separator(fields: Texts, grid: Grid, separator: str) -> Texts:
    if separator == grid.fields.separator:
        return fields
    fields = pc.ascii_trim(fields, " \t")
    return quoting.quote(fields, quoting.holding(fields, separator) & ~arrays.matches(fields, '(?s)^".*"$'))


def spell_quantities(kind: Kind, values: Floats, was: Attribute, examples: Examples) -> Texts:
    texts = [field.strip().strip('"').strip() for field in examples.values.values()]
    if kind is Kind.NUMERIC:
        return (clocks if was.notation.clock else numbers).spell_like(values, was.notation, texts)
    if was.kind is Kind.DATE and texts:
        return dates.spell_like(values, was.notation.date_order, texts)
    return dates.spell(values, dates.iso_style(values, np.zeros(1, np.int64)))


def _indented(texts: Texts, indent: str) -> Texts:
    return arrays.join(indent, texts) if indent else texts

"""Finds the table in a text: its columns, and which lines hold records."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, replace

import numpy as np

from weka_impute.common import limits
from weka_impute.errors import ImputeError, ImputeWarning
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.delimited import numbers
from weka_impute.io.delimited.fields import Fields, Grid, texts_of, unquoted
from weka_impute.io.delimited.header import cells_of, find_header, rows_below_names
from weka_impute.io.delimited.separators import is_remark
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Floats, Ints, Mask

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_PHRASE = re.compile(r"[^\W\d]{3}.*: |(\S+ ){2}.*[^\W\d]{3}")
_MOST_NOTES = 10


@dataclass(frozen=True, eq=False)
class Layout:
    """The table in a file, or in one piece of it."""

    grid: Grid
    header: list[int]  # its lines
    names: list[str]  # empty where a column has none
    empty_rows: Ints  # the lines of bare separators, which are not in the grid
    row_names: bool = False  # the header has no field for the first column, as R writes it
    has_totals: bool = False
    has_notes: bool = False

    def continued(self, fields: Fields, name: str) -> "Layout":
        """The layout of a later piece of the same file."""
        lines, width = np.arange(len(fields)), len(self.names)
        blank = fields.is_blank(fields.span(lines))
        records = _without_remarks(fields, lines[~blank], width - self.row_names)
        notes = _count_notes(fields, records, blank, width)
        records = records[: len(records) - notes]
        _check_lengths(fields, records, width, name)
        empty = lines[blank & (fields.counts >= width)]
        return replace(self, grid=fields.columns(records), header=[], empty_rows=empty, has_notes=notes > 0)

    def with_empty_records(self, records_follow: bool) -> "Layout":
        """With the empty rows as records of gaps, but for those that nothing follows."""
        fields, records = self.grid.fields, self.grid.lines
        empty = (
            self.empty_rows if records_follow else self.empty_rows[self.empty_rows < records.max(initial=0)]
        )
        return replace(self, grid=fields.columns(np.union1d(records, empty))) if len(empty) else self


def find_layout(fields: Fields, name: str, options: ReadOptions) -> Layout:
    limits.check_columns(fields.counts.max(), name)
    lines = np.arange(len(fields))
    blank = fields.is_blank(fields.span(lines))
    header, first = find_header(fields, lines[~blank], name, options)
    if header is None:
        below, names = lines[first:], [""] * int(fields.counts[first])
    else:
        below, names = lines[header + 1 :], cells_of(fields, header)
    filled = _without_remarks(fields, below[~blank[below]], len(names))
    notes = _count_notes(fields, filled, blank, len(names))
    filled = filled[: len(filled) - notes]
    row_names = header is not None and _has_row_names(fields, filled, len(names))
    names = [""] * row_names + names
    while len(names) > 1 and not names[-1] and fields.is_blank(fields.span(filled, len(names) - 1)).all():
        names.pop()
    headers = [] if header is None else [header]
    if headers and options.header_rows:
        headers += below[: options.header_rows - 1].tolist()
    elif headers:
        headers += filled[: rows_below_names(fields, filled, names, name, options)].tolist()
    below, filled = below[below > max(headers, default=-1)], filled[filled > max(headers, default=-1)]
    _check_lengths(fields, filled, len(names), name)
    has_totals = _ends_in_totals(fields, filled, len(names))
    grid = fields.columns(filled[: len(filled) - has_totals])
    empty = below[blank[below] & (fields.counts[below] >= len(names))]
    return Layout(grid, headers, names, empty, row_names, has_totals, notes > 0)


def _without_remarks(fields: Fields, lines: Ints, width: int) -> Ints:
    odd = lines[fields.counts[lines] != width]
    odd = odd[np.isin(fields.span(odd).first_bytes(), list(b"#`\x1a"))]
    remarks = [line for line in odd if is_remark(cells_of(fields, line))]
    return np.setdiff1d(lines, remarks) if remarks else lines


def _count_notes(fields: Fields, lines: Ints, blank: Mask, width: int) -> int:
    """The last lines are notes, such as a source, if a blank row sets them apart and each is one phrase."""
    count = 0
    for at, line in enumerate(lines[:0:-1][:_MOST_NOTES].tolist() if width > 1 else (), 1):
        first, *others = cells_of(fields, line)
        if any(others) or not _PHRASE.search(first):
            break
        count = at if blank[line - 1] else count
    return count


def _has_row_names(fields: Fields, lines: Ints, width: int) -> bool:
    if not len(lines) or (fields.counts[lines] != width + 1).any():
        return False
    spans, quoted = unquoted(fields.span(lines, 0, 1))
    return bool(
        (fields.separator != "," or quoted.all())
        and not fields.is_blank(fields.span(lines, width)).all()
        and len(texts_of(spans).unique()) == len(lines)
    )


def _check_lengths(fields: Fields, lines: Ints, width: int, name: str) -> None:
    wrong = fields.counts[lines] < width
    long = np.flatnonzero(fields.counts[lines] > width)
    wrong[long] = ~fields.is_blank(fields.span(lines[long], width))
    if wrong.any():
        line = lines[wrong.argmax()]
        count = int(fields.counts[line])
        remedy = (
            f"Put a cell that holds {fields.separator!r} in double quotes"
            if count > width
            else "Add the missing cells, which may be empty, or remove the line"
        )
        raise ImputeError(
            f"{name}, line {fields.line_number(line)} has {count} cell{'s' * (count > 1)} where {width} "
            f"are expected. {remedy}; if the layout was misread, give --separator or --header-line"
        )


def says_total(fields: Fields, line: int) -> bool:
    return any(map(_TOTAL.fullmatch, cells_of(fields, line)[:3]))


def _ends_in_totals(fields: Fields, lines: Ints, width: int) -> bool:
    """Whether the last row says Total, and holds a column's sum or nothing else."""
    if len(lines) < 3 or not says_total(fields, lines[-1]):
        return False
    if width > 1 and sum(map(bool, cells_of(fields, lines[-1]))) == 1:
        return True
    grid = fields.columns(lines)
    for column in range(width):
        spans = grid.content(column)[0]
        if spans.lengths[-1]:
            texts = texts_of(spans)
            for found in numbers.readings(arrays.take(texts, np.flatnonzero(arrays.matches(texts, r"\d")))):
                if len(found.values) > 2 and _adds_up(found.values[:-1], found.values[-1]):
                    return True
    return False


def _adds_up(values: Floats, total: float) -> bool:
    """Once its column is filled, a total falls short of the sum, but it still dwarfs every cell."""
    return bool(
        np.isclose(values.sum(), total, rtol=1e-3)
        or max(3 * values.max(), values.sum() / 2) < total < values.sum()
    )


def empty_rows_are_records(
    name: str, first_line: int, has_empty_cells: Iterable[bool], width: int, options: ReadOptions
) -> bool:
    """What the rows of bare separators among the records are, from which columns have empty cells."""
    if options.empty_rows:
        return options.empty_rows == "fill"
    if width == 1 or all(has_empty_cells):
        return True
    warnings.warn(
        f"{name}, line {first_line} holds only separators and is taken for a blank row: "
        "--empty-rows fill makes such rows records, and --empty-rows skip hides this warning",
        ImputeWarning,
        stacklevel=2,
    )
    return False

"""Finds the table in a text: the separator, the header, and which lines hold records."""

import re
import warnings
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np

from weka_impute.common import limits
from weka_impute.errors import ImputeError, ImputeWarning
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.delimited import dates, numbers, quoting
from weka_impute.io.delimited.columns import GAPS_AMONG_VALUES
from weka_impute.io.delimited.fields import Fields, Grid, texts_of, trimmed, unquoted
from weka_impute.io.delimited.separators import SAMPLE_LINES, is_remark
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Ints

_TOTAL = re.compile(r"(grand )?(totals?|sum|summe|gesamt|totale|totaal):?", re.IGNORECASE)
_SURVEY_WORDS = ("Response", "Open-Ended Response")


@dataclass(frozen=True, eq=False)
class Layout:
    """The table in a file, or in one piece of it."""

    grid: Grid
    header: list[int]  # its lines
    names: list[str]  # empty where a column has none
    empty_rows: Ints  # the lines of bare separators, which are not in the grid
    row_names: bool = False  # the header has no field for the first column, as R writes it
    has_totals: bool = False

    def continued(self, fields: Fields, name: str) -> "Layout":
        """The layout of a later piece of the same file."""
        lines, width = np.arange(len(fields)), len(self.names)
        blank = fields.is_blank(fields.span(lines))
        records = _without_remarks(fields, lines[~blank], width - self.row_names)
        _check_lengths(fields, records, width, name)
        empty = lines[blank & (fields.counts >= width)]
        return replace(self, grid=fields.columns(records), header=[], empty_rows=empty)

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
    top = _cells_by_line(fields, lines[~blank][:SAMPLE_LINES])
    top = {line: cells for line, cells in top.items() if not is_remark(cells)} or top
    if not top:
        raise ImputeError(f"{name} is empty: it has neither a header nor rows")
    header = _header(fields, top, name, options)
    if header is None:
        below, names = lines[min(top) :], [""] * len(top[min(top)])
    else:
        below, names = lines[header + 1 :], cells_of(fields, header)
    filled = _without_remarks(fields, below[~blank[below]], len(names))
    row_names = header is not None and _has_row_names(fields, filled, len(names))
    names = [""] * row_names + names
    while len(names) > 1 and not names[-1] and fields.is_blank(fields.span(filled, len(names) - 1)).all():
        names.pop()
    headers = [] if header is None else [header]
    if headers and options.header_rows:
        headers += below[: options.header_rows - 1].tolist()
    elif headers:
        headers += filled[: _rows_below_names(fields, filled, names, name, options)].tolist()
    below, filled = below[below > max(headers, default=-1)], filled[filled > max(headers, default=-1)]
    _check_lengths(fields, filled, len(names), name)
    has_totals = _ends_in_totals(fields, filled, len(names))
    grid = fields.columns(filled[: len(filled) - has_totals])
    empty = below[blank[below] & (fields.counts[below] >= len(names))]
    return Layout(grid, headers, names, empty, row_names, has_totals)


def cells_of(fields: Fields, line: int) -> list[str]:
    return _cells_by_line(fields, np.array([line]))[line]


def _cells_by_line(fields: Fields, lines: Ints) -> dict[int, list[str]]:
    spans, quoted = unquoted(trimmed(fields.lines(lines)))
    cells = iter(quoting.from_fields(texts_of(spans), quoted).to_pylist())
    return {line: list(islice(cells, fields.counts[line])) for line in lines.tolist()}


def _is_value(text: str) -> bool:
    return numbers.looks_numeric(text) or dates.looks_like_date(text)


def _header(fields: Fields, top: dict[int, list[str]], name: str, options: ReadOptions) -> int | None:
    if options.header_line == 0:
        return None
    if options.header_line:
        for line in range(min(options.header_line, len(fields))):
            if line >= options.header_line - SAMPLE_LINES and fields.line_number(line) == options.header_line:
                return line
        raise ImputeError(f"--header-line {options.header_line}: no row of {name} starts on that line")
    header = _below_titles(top)
    rows = [cells for line, cells in top.items() if line > header]
    known = {attribute.name for attribute in options.like}
    if known.issuperset(top[header]):
        return header
    if known and all(re.fullmatch(r"column_\d+", name) for name in known):
        return None  # the fitted file had no header either
    if _could_be_record(fields, header, top[header], rows):
        number = fields.line_number(header)
        raise ImputeError(
            f"{name}, line {number} looks like data, not column names: give --header-line 0 if the file has "
            f"no header, or --header-line {number} if these are the names (or --separator if the line was "
            "cut wrongly)"
        )
    return header


def _below_titles(top: dict[int, list[str]]) -> int:
    """The first line that names most columns. A title, a note or a row of group names does not."""
    count = Counter(len(cells) for cells in reversed(top.values())).most_common(1)[0][0]
    full = [cells for cells in top.values() if len(cells) == count]
    width = max(max((at for at, cell in enumerate(cells, 1) if cell), default=0) for cells in full)
    for line, cells in top.items():
        named = sum(map(bool, cells))
        set_apart = line + 1 not in top and (named < width - 1 or len(cells) != count)
        following = top.get(line + 1) or top.get(line + 2)
        if cells[0].startswith("# ") and following and not any(map(_is_value, following)):
            continue  # a comment, and not the header that NumPy writes as one
        if (named > width / 2 and not set_apart) or (cells[0] == "" and named == width - 1):
            # Columns of numbers under a header with few names must not lose their first row.
            above = [at for at, other in top.items() if at < line and len(other) == count]
            return above[-1] if above and any(map(_is_value, cells[1:])) else line
    return min(top)


def _could_be_record(fields: Fields, line: int, cells: list[str], rows: list[list[str]]) -> bool:
    """Whether the line has values or its columns' labels in it, and no word above a column of values."""
    quoted = unquoted(trimmed(fields.line(line)))[1]
    values = [
        cell for cell, in_quotes in zip(cells, quoted, strict=True) if not in_quotes and _is_value(cell)
    ]
    if (not values and not _labels_recur(cells, rows)) or (
        len(values) > 2 and values == [str(at) for at in range(len(values))]
    ):
        return False
    if (
        len(values) > 1
        and values == sorted(set(values))
        and all(re.fullmatch(r"(19|20)\d\d", v) for v in values)
    ):
        return False
    for at, cell in enumerate(cells):
        is_word = re.search(r"[^\W\d]", cell) and not _is_value(cell) and cell.upper() not in ("NA", "NAN")
        if is_word and _are_values(_column(rows, at)):
            return False
    return True


def _column(rows: list[list[str]], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row) and row[at] not in GAPS_AMONG_VALUES]


def _are_values(cells: list[str]) -> bool:
    return 2 * sum(map(_is_value, cells)) > len(cells)


def _is_tick_box(cells: list[str], rows: int) -> bool:
    return len(set(cells)) == 1 and len(cells) < rows


def _labels_recur(cells: list[str], rows: list[list[str]]) -> bool:
    """Whether most cells of a line stand in their columns again. A tick box repeats its name, though."""
    rows = [row for row in rows if row != cells]  # joined files repeat their header
    columns = {at: _column(rows, at) for at, cell in enumerate(cells) if cell not in GAPS_AMONG_VALUES}
    recurring = sum(
        cells[at] in below and not _is_tick_box(below, len(rows)) for at, below in columns.items()
    )
    return 2 * recurring > len(columns) or (recurring > 1 and 3 * recurring > len(columns))


def _rows_below_names(fields: Fields, lines: Ints, names: list[str], name: str, options: ReadOptions) -> int:
    """How many more rows the header has: survey tools put questions, choices and keys below the names."""
    rows = list(_cells_by_line(fields, lines[:SAMPLE_LINES]).values())
    known = {label for attribute in options.like for label in attribute.labels[:1000]}
    for count in (2, 1):
        row, *below = rows[count - 1 :] or [[]]
        cells = {at: cell for at, cell in enumerate(row[: len(names)]) if cell not in GAPS_AMONG_VALUES}
        if any(cell[2:].startswith("ImportId") for cell in cells.values()):
            return count
        if not below or any(_is_value(cell) and (names[at] or not at) for at, cell in cells.items()):
            continue
        columns = {at: _column(below, at) for at in cells}
        new = {at for at, cell in cells.items() if cell not in columns[at] and cell not in known}
        if any(cells[at] in _SURVEY_WORDS for at in new):
            return count
        # Columns of values or of a few labels show whether a cell belongs in them.
        closed = {
            at for at, own in columns.items() if own and (_are_values(own) or 3 * len(set(own)) <= len(own))
        }
        usual = [at for at in closed - new if not _is_tick_box(columns[at], len(below))]
        if usual or not (odd := closed & new) or (count == 2 and any(map(_is_value, rows[0]))):
            continue
        asks = any(cells[at] == names[at] or _is_question(cells[at], columns[at]) for at in odd)
        if len(odd) >= min(2, len(cells)) and (asks or any(at and not names[at] for at in odd)):
            return count
        if (
            count == 1
            and len(odd) > 1
            and len(below) >= 20
            and not any(_are_values(columns[at]) for at in odd)
        ):
            raise ImputeError(
                f"{name}, line {fields.line_number(lines[0])} has none of its columns' labels: give "
                "--header-rows 2 if it belongs to the header, or --header-rows 1 if it is a record"
            )
    return 0


def _is_question(cell: str, answers: list[str]) -> bool:
    return cell.endswith("?") or cell.count(" ") >= 2 + max(answer.count(" ") for answer in answers)


def _without_remarks(fields: Fields, lines: Ints, width: int) -> Ints:
    odd = lines[fields.counts[lines] != width]
    odd = odd[np.isin(fields.span(odd).first_bytes(), list(b"#`\x1a"))]
    remarks = [line for line in odd if is_remark(cells_of(fields, line))]
    return np.setdiff1d(lines, remarks) if remarks else lines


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
    """Whether the last row says Total and really holds a column's sum."""
    if len(lines) < 3 or not says_total(fields, lines[-1]):
        return False
    grid = fields.columns(lines)
    for column in range(width):
        spans = grid.content(column)[0]
        if spans.lengths[-1]:
            texts = texts_of(spans)
            for found in numbers.readings(arrays.take(texts, np.flatnonzero(arrays.matches(texts, r"\d")))):
                if len(found.values) > 2 and np.isclose(found.values[:-1].sum(), found.values[-1], rtol=1e-3):
                    return True
    return False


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

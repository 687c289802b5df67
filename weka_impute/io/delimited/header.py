"""Which lines name the columns: below titles, above a survey's questions, or none at all."""

import re
from collections import Counter
from itertools import islice

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io.delimited import dates, numbers, quoting
from weka_impute.io.delimited.columns import GAPS_AMONG_VALUES
from weka_impute.io.delimited.fields import Fields, texts_of, trimmed, unquoted
from weka_impute.io.delimited.separators import SAMPLE_LINES, is_remark
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Ints

_SAMPLE_COLUMNS = 100
_SURVEY_WORDS = ("Response", "Open-Ended Response")

Row = list[str]


def find_header(fields: Fields, lines: Ints, name: str, options: ReadOptions) -> tuple[int | None, int]:
    """Among these lines, that of the names if there is one, and the first that is no remark."""
    top = _cells_by_line(fields, lines[:SAMPLE_LINES])
    top = {line: cells for line, cells in top.items() if not is_remark(cells)} or top
    if not top:
        raise ImputeError(f"{name} is empty: it has neither a header nor rows")
    return _header(fields, top, name, options), min(top)


def cells_of(fields: Fields, line: int) -> Row:
    return _cells_by_line(fields, np.array([line]))[line]


def _cells_by_line(fields: Fields, lines: Ints) -> dict[int, Row]:
    spans, quoted = unquoted(trimmed(fields.lines(lines)))
    cells = iter(quoting.from_fields(texts_of(spans), quoted).to_pylist())
    return {line: list(islice(cells, fields.counts[line])) for line in lines.tolist()}


def _is_value(text: str) -> bool:
    return numbers.looks_numeric(text) or dates.looks_like_date(text)


def _header(fields: Fields, top: dict[int, Row], name: str, options: ReadOptions) -> int | None:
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


def _below_titles(top: dict[int, Row]) -> int:
    """The first line that names most columns. A title, a note or a row of group names does not."""
    count = Counter(len(cells) for cells in reversed(top.values())).most_common(1)[0][0]
    full = [cells for cells in top.values() if len(cells) == count]
    width = next((at for at in range(count, 0, -1) if any(cells[at - 1] for cells in full)), 0)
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


def _could_be_record(fields: Fields, line: int, cells: Row, rows: list[Row]) -> bool:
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


def _column(rows: list[Row], at: int) -> list[str]:
    return [row[at] for row in rows if at < len(row) and row[at] not in GAPS_AMONG_VALUES]


def _are_values(cells: list[str]) -> bool:
    return 2 * sum(map(_is_value, cells)) > len(cells)


def _is_tick_box(cells: list[str], rows: int) -> bool:
    return len(set(cells)) == 1 and len(cells) < rows


def _labels_recur(cells: Row, rows: list[Row]) -> bool:
    """Whether most cells of a line stand in their columns again. A tick box repeats its name, though."""
    rows = [row for row in rows if row != cells]  # joined files repeat their header
    columns = {
        at: _column(rows, at)
        for at, cell in enumerate(cells[:_SAMPLE_COLUMNS])
        if cell not in GAPS_AMONG_VALUES
    }
    recurring = sum(
        cells[at] in below and not _is_tick_box(below, len(rows)) for at, below in columns.items()
    )
    return 2 * recurring > len(columns) or (recurring > 1 and 3 * recurring > len(columns))


def rows_below_names(fields: Fields, lines: Ints, names: Row, name: str, options: ReadOptions) -> int:
    """How many more rows the header has: survey tools put questions, choices and keys below the names."""
    top = list(_cells_by_line(fields, lines[:2]).values())
    for count, row in enumerate(top, 1):
        if any(cell[2:].startswith("ImportId") for cell in row):  # the last of Qualtrics' rows
            return count
    first = top[0][: min(len(names), _SAMPLE_COLUMNS)] if len(top) > 1 else []
    cells = {at: cell for at, cell in enumerate(first) if cell not in GAPS_AMONG_VALUES}
    if not cells or any(_is_value(cell) and (names[at] or not at) for at, cell in cells.items()):
        return 0
    rows = list(_cells_by_line(fields, lines[1:SAMPLE_LINES]).values())
    columns = {at: _column(rows, at) for at in cells}
    known = {label for attribute in options.like for label in attribute.labels[:1000]}
    new = {at for at, cell in cells.items() if cell not in columns[at] and cell not in known}
    if any(cells[at] in _SURVEY_WORDS for at in new):
        return 1
    # Columns of values or of a few labels show whether a cell belongs in them.
    of_values = {at for at, below in columns.items() if _are_values(below)}
    closed = of_values | {at for at, below in columns.items() if 0 < 3 * len(set(below)) <= len(below)}
    if not all(_is_tick_box(columns[at], len(rows)) for at in closed - new):
        return 0
    odd = closed & new
    for at in odd:
        asks = cells[at].endswith("?") or (at in of_values and cells[at].count(" ") > 1)
        if (asks or cells[at] == names[at] or (at and not names[at])) and len(odd) >= min(2, len(cells)):
            return 1
    if len(odd) > 1 and len(rows) >= 20 and not odd & of_values:
        raise ImputeError(
            f"{name}, line {fields.line_number(lines[0])} has none of its columns' labels: give "
            "--header-rows 2 if it belongs to the header, or --header-rows 1 if it is a record"
        )
    return 0

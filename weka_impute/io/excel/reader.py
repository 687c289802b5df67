"""A workbook's sheet to a Table, through openpyxl."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import islice
from operator import itemgetter
from typing import Any

import openpyxl

from weka_impute.common import limits, progress
from weka_impute.common.wording import listed
from weka_impute.errors import ImputeError
from weka_impute.io.delimited.columns import GAPS_AMONG_VALUES
from weka_impute.io.excel.formulas import Formula, formulas_of
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.rows import read_rows
from weka_impute.table import Table

_BYTES_PER_CELL = 200  # that a cell takes on its way


@dataclass(frozen=True)
class Sheet:
    """What the writer needs of the workbook as openpyxl reads it, which is too slow to do twice."""

    title: str
    first_column: int
    merged: set[tuple[int, int]]  # the rows and columns of the cells that another one spans
    formulas: list[Formula]  # of all sheets


def read_table(data: bytes, name: str, options: ReadOptions, jobs: int) -> Table:
    with naming_damage(name):
        limits.check_unpacked(
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), name
        )
        workbook = openpyxl.load_workbook(io.BytesIO(data))
        sheet, formulas = _choose_sheet(workbook, options.sheet, name), formulas_of(workbook)
        rows = _values(sheet, name)
        first = next((at for at in range(len(rows[0])) if any(row[at] is not None for row in rows)), 0)
        if own := [formula for formula in formulas if formula.place[0] == sheet.title]:
            _put_results(rows, own, openpyxl.load_workbook(io.BytesIO(data), data_only=True)[sheet.title])
    spanned: set[tuple[int, int]] = set()
    for merged in sheet.merged_cells.ranges:  # a label that spans some rows is that of each
        spanned.update(islice(merged.cells, 1, None))
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    return read_rows(
        [row[first:] for row in rows],
        range(1, len(rows) + 1),
        name,
        replace(options, empty_rows=options.empty_rows or "skip"),
        jobs,
        typed=False,
        format="xlsx",
        data=data,
        sheet=Sheet(sheet.title, first + 1, spanned, formulas),
    )


@contextmanager
def naming_damage(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of parts that it does not read
            yield
    except (ImputeError, MemoryError):
        raise
    except Exception as error:  # openpyxl lets those of zipfile, the XML parser and its own classes through
        raise ImputeError(
            f"{name} is no Excel workbook, or is damaged ({error}): save it again as .xlsx"
        ) from None


def _choose_sheet(workbook: Any, wanted: str | None, name: str) -> Any:
    sheets = {sheet.title: sheet for sheet in workbook.worksheets}
    if wanted is None:
        visible = [sheet for sheet in sheets.values() if sheet.sheet_state == "visible"] or [*sheets.values()]
        tables = [sheet for sheet in visible if min(_size(sheet)) > 1] or visible[:1]
        if len(tables) > 1:
            progress.report(f"Reading the sheet {tables[0].title!r} of {name}; --sheet chooses another.")
        return tables[0]
    numbered = {str(number): sheet for number, sheet in enumerate(sheets.values(), 1)}
    if wanted not in numbered | sheets:
        raise ImputeError(
            f"{name} has no sheet {wanted!r}: its sheets are {listed(list(map(repr, sheets)), 20)}"
        )
    return (numbered | sheets)[wanted]


def _size(sheet: Any) -> tuple[int, int]:
    """The last row and column that have a cell."""
    return max(sheet._cells, default=(1, 1))[0], max(map(itemgetter(1), sheet._cells), default=1)


def _values(sheet: Any, name: str) -> list[list[Any]]:
    """Every row, from the first column on. `iter_rows` would make a cell for each gap."""
    height, width = _size(sheet)
    limits.check_unpacked(_BYTES_PER_CELL * height * width, name)
    rows: list[list[Any]] = [[None] * width for _ in range(height)]
    for (row, column), cell in sheet._cells.items():
        rows[row - 1][column - 1] = cell.value
    return rows


def _put_results(rows: list[list[Any]], formulas: list[Formula], results: Any) -> None:
    """A formula over a gap in its own row has counted that as 0. So its result is a gap too."""
    in_own_row = []
    for (title, number, column), _, uses in formulas:
        row = rows[number - 1]
        row[column - 1] = results.cell(number, column).value
        own = (area for area in uses or () if area.sheet == title and area.rows == range(number, number + 1))
        in_own_row += [(row, column, area.columns) for area in own]
    for row, column, used in [*in_own_row, *reversed(in_own_row)]:  # one may use another on either side
        if any(value is None or value in GAPS_AMONG_VALUES for value in row[used[0] - 1 : used[-1]]):
            row[column - 1] = None

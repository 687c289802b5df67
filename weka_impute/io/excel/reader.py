"""A workbook's sheet to a Table, through openpyxl."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

import openpyxl

from weka_impute.common import limits, progress
from weka_impute.common.wording import listed
from weka_impute.errors import ImputeError
from weka_impute.io.delimited.columns import GAPS_AMONG_VALUES
from weka_impute.io.excel.formulas import formula_cells, used_areas
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.rows import read_rows
from weka_impute.table import Table

_BYTES_PER_CELL = 200  # that openpyxl takes


def read_table(data: bytes, name: str, options: ReadOptions, jobs: int) -> Table:
    with naming_damage(name):
        limits.check_unpacked(
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), name
        )
        sheet = _choose_sheet(openpyxl.load_workbook(io.BytesIO(data)), options.sheet, name)
        limits.check_unpacked(_BYTES_PER_CELL * sheet.max_row * sheet.max_column, name)
        rows = [list(row) for row in sheet.iter_rows(min_row=1, min_col=1, values_only=True)]
        if formulas := formula_cells(sheet):
            _put_results(
                rows, formulas, openpyxl.load_workbook(io.BytesIO(data), data_only=True)[sheet.title]
            )
    for merged in sheet.merged_cells.ranges:  # a label that spans some rows is that of each
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    first, options = first_column(sheet), replace(options, empty_rows=options.empty_rows or "skip")
    rows = [row[first - 1 :] for row in rows]
    return read_rows(
        rows,
        range(1, len(rows) + 1),
        name,
        options,
        jobs,
        typed=False,
        format="xlsx",
        data=data,
        sheet=sheet.title,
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
        tables = [sheet for sheet in visible if sheet.max_row > 1 and sheet.max_column > 1] or visible[:1]
        if len(tables) > 1:
            progress.report(f"Reading the sheet {tables[0].title!r} of {name}; --sheet chooses another.")
        return tables[0]
    numbered = {str(number): sheet for number, sheet in enumerate(sheets.values(), 1)}
    if wanted not in numbered | sheets:
        raise ImputeError(
            f"{name} has no sheet {wanted!r}: its sheets are {listed(list(map(repr, sheets)), 20)}"
        )
    return (numbered | sheets)[wanted]


def first_column(sheet: Any) -> int:
    columns = enumerate(sheet.iter_cols(min_col=1, values_only=True), 1)
    return next((number for number, values in columns if any(value is not None for value in values)), 1)


def _put_results(rows: list[list[Any]], formulas: list[Any], results: Any) -> None:
    """A formula over a gap in its own row has counted that as 0. So its result is a gap too."""
    for cell in formulas:
        rows[cell.row - 1][cell.column - 1] = results[cell.coordinate].value
    in_own_row = [
        (cell, area.columns)
        for cell in formulas
        for area in used_areas(cell) or ()
        if area.sheet == results.title and area.rows == range(cell.row, cell.row + 1)
    ]
    for cell, columns in [*in_own_row, *reversed(in_own_row)]:  # one may use another on either side
        row = rows[cell.row - 1]
        if any(value is None or value in GAPS_AMONG_VALUES for value in row[columns[0] - 1 : columns[-1]]):
            row[cell.column - 1] = None

"""Excel workbooks, through openpyxl. Written back, one keeps its other sheets, formats and formulas."""

import io
import math
import re
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, MergedCell
from openpyxl.styles import PatternFill
from openpyxl.utils import column_index_from_string, get_column_letter, range_boundaries
from openpyxl.workbook.properties import CalcProperties

from weka_impute.common import limits, progress
from weka_impute.common.wording import count, listed
from weka_impute.errors import ImputeError, ImputeWarning
from weka_impute.io import sources
from weka_impute.io.delimited.columns import GAPS_AMONG_VALUES
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.rows import RowsSource, changes, column_values, own_source, read_rows
from weka_impute.table import Table

_MOST_ROWS, _MOST_COLUMNS, _MOST_CHARACTERS = 1_048_576, 16_384, 32_767
_BYTES_PER_CELL = 200  # that openpyxl takes
_MARK = PatternFill("solid", fgColor="FFFFF2A8")
_REFERENCE = re.compile(r"(?<![\w!])\$?([A-Z]{1,3})\$?(\d+)(?::\$?([A-Z]{1,3})\$?(\d+))?\b(?!\()")
_NAMED_COLUMN = re.compile(r"\[([^][]+)\]")
# What openpyxl does not write again, by the name or the content of a part of the file.
_LOST = {
    "macros": rb"vbaProject",
    "slicers": rb"xl/(slicers|timelines)/",
    "queries": rb"xl/(connections|queryTables|model/)",
    "controls": rb"xl/(ctrlProps|activeX|embeddings)/",
    "threaded comments": rb"xl/threadedComments/",
    "pictures in cells": rb"xl/richData/",
    "the styles of charts": rb"xl/charts/",
    "shapes": rb"<xdr:(sp|cxnSp)\b",
    "sparklines": rb"<x14:sparklineGroup",
    "newer conditional formats or validations": rb"<x14:(conditionalFormatting|dataValidation)",
}


def read_table(data: bytes, name: str, options: ReadOptions, jobs: int) -> Table:
    with _naming_damage(name):
        limits.check_unpacked(
            sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(data)).infolist()), name
        )
        sheet = _choose_sheet(openpyxl.load_workbook(io.BytesIO(data)), options.sheet, name)
        limits.check_unpacked(_BYTES_PER_CELL * sheet.max_row * sheet.max_column, name)
        rows = [list(row) for row in sheet.iter_rows(min_row=1, min_col=1, values_only=True)]
        if formulas := [cell for row in sheet.iter_rows() for cell in row if cell.data_type == "f"]:
            _put_results(
                rows, formulas, openpyxl.load_workbook(io.BytesIO(data), data_only=True)[sheet.title]
            )
    for merged in sheet.merged_cells.ranges:  # a label that spans some rows is that of each
        for row in rows[merged.min_row : merged.max_row]:
            row[merged.min_col - 1] = rows[merged.min_row - 1][merged.min_col - 1]
    first, options = _first_column(sheet), replace(options, empty_rows=options.empty_rows or "skip")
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
def _naming_damage(name: str) -> Iterator[None]:
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", module="openpyxl")  # of what it drops, which `_LOST` covers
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


def _first_column(sheet: Any) -> int:
    columns = enumerate(sheet.iter_cols(min_col=1, values_only=True), 1)
    return next((number for number, values in columns if any(value is not None for value in values)), 1)


def _put_results(rows: list[list[Any]], formulas: list[Any], results: Any) -> None:
    """A formula over a gap in its own row has counted that as 0. So its result is a gap too."""
    for cell in formulas:
        rows[cell.row - 1][cell.column - 1] = results[cell.coordinate].value
    letters = {  # of the columns of Excel's tables, whose formulas go by names
        column.name: get_column_letter(range_boundaries(table.ref)[0] + at)
        for table in results.tables.values()
        for at, column in enumerate(table.tableColumns)
    }
    for cell in [*formulas, *reversed(formulas)]:  # one may use another on either side
        row, formula = rows[cell.row - 1], str(cell.value)
        for name in _NAMED_COLUMN.findall(formula) if "[#This Row]" in formula else ():
            formula = (
                formula.replace(f"[{name}]", f"{letters[name]}{cell.row}") if name in letters else formula
            )
        for first, top, last, bottom in _REFERENCE.findall(formula):
            used = row[column_index_from_string(first) - 1 : column_index_from_string(last or first)]
            if int(top) == int(bottom or top) == cell.row and any(
                x is None or x in GAPS_AMONG_VALUES for x in used
            ):
                row[cell.column - 1] = None


def write_table(
    table: Table, stream: BinaryIO, decimals: int | None, mark_fills: bool, in_place: bool
) -> None:
    table = sources.weights_as_column(table)
    if source := own_source(table, "xlsx"):
        _check_losses(source.data, in_place)
        workbook = _refilled(table, source, decimals, mark_fills)
    else:
        workbook = _afresh(table, decimals, mark_fills)
    workbook.save(content := io.BytesIO())
    stream.write(content.getbuffer())


def _check_losses(data: bytes, in_place: bool) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = [name for name in archive.namelist() if name.startswith(("xl/drawings/", "xl/worksheets/"))]
        text = b"".join([" ".join(archive.namelist()).encode(), *map(archive.read, parts)])
    if re.search(rb"<f[ >]", text):
        progress.report("The formulas get their results when a spreadsheet next opens the workbook.")
    if lost := ", ".join(what for what, sign in _LOST.items() if re.search(sign, text)):
        if in_place:
            raise ImputeError(f"the workbook would lose {lost}: give the output another name")
        warnings.warn(f"the new workbook lacks what cannot be copied: {lost}", ImputeWarning, stacklevel=2)


def _refilled(table: Table, source: RowsSource, decimals: int | None, mark_fills: bool) -> Any:
    with _naming_damage("the input"):
        workbook = openpyxl.load_workbook(io.BytesIO(source.data), rich_text=True)
    sheet, lines = workbook[source.sheet], source.layout.grid.lines.tolist()
    first, kept = _first_column(sheet), 0
    added = first + len(source.layout.names)
    if any(value is not None for row in source.rows for value in row[len(source.layout.names) :]):
        added = first + len(source.rows[0])
    for name, values in changes(table, source, decimals):
        if is_new := name not in source.positions:
            column, added = added, added + 1
            values |= dict.fromkeys(source.layout.header[:1], name)
        else:
            column = first + source.positions[name]
        others = (sheet.cell(line + 1, column) for line in lines if line not in values)
        number_format = next((cell.number_format for cell in others if cell.value is not None), "General")
        for line, value in values.items():
            cell = sheet.cell(line + 1, column)
            if cell.data_type == "f" or isinstance(cell, MergedCell):
                kept += 1
                continue
            if cell.number_format == "General":
                cell.number_format = number_format
            _set(cell, value, mark_fills and not is_new)
    if kept:
        progress.report(f"Left to Excel: {count(kept, 'gap')} in formulas or merged cells.")
    workbook.calculation = workbook.calculation or CalcProperties()
    workbook.calculation.fullCalcOnLoad = True  # openpyxl keeps no results
    return workbook


def _afresh(table: Table, decimals: int | None, mark_fills: bool) -> Any:
    if len(table) >= _MOST_ROWS or len(table.names) > _MOST_COLUMNS:
        raise ImputeError(
            f"a sheet holds {_MOST_ROWS:,} rows of {_MOST_COLUMNS:,} columns: write CSV or Parquet"
        )
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.freeze_panes = "A2"
    for index, name in enumerate(table.names):
        _set(head := sheet.cell(1, index + 1), name, False)
        sheet.column_dimensions[head.column_letter].width = max(
            len(name) + 2, 20 if table.attributes[index].date_format else 10
        )
        marked = set(table.source.gap_rows(name).tolist()) if mark_fills else ()
        for row, value in enumerate(column_values(table, index, decimals)):
            _set(sheet.cell(row + 2, index + 1), value, row in marked)
    return workbook


def _set(cell: Any, value: Any, mark: bool) -> None:
    if isinstance(value, Decimal) or (
        isinstance(value, int | float)
        and (abs(value) >= 1e15 if isinstance(value, int) else math.isinf(value))
    ):
        value = str(value)  # Excel keeps 15 digits
    if isinstance(value, str) and (len(value) > _MOST_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(value)):
        raise ImputeError(
            f"Excel cannot hold {value[:60]!r}, which is too long or has control codes: write CSV"
        )
    cell.value = value
    if isinstance(value, str):
        cell.data_type = "s"  # and never a formula
        cell.quotePrefix = value.startswith(("=", "+", "-", "@"))
    if mark and value is not None:
        cell.fill = _MARK

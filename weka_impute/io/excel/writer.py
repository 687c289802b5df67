"""A Table into the workbook that it came from, or into a new one."""

import io
import math
import warnings
from decimal import Decimal
from typing import Any, BinaryIO

import openpyxl
from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE
from openpyxl.styles import PatternFill

from weka_impute.common import progress
from weka_impute.common.wording import count
from weka_impute.errors import ImputeError, ImputeWarning
from weka_impute.io import sources
from weka_impute.io.excel.formulas import MOST_COLUMNS, MOST_ROWS, Place, outdated
from weka_impute.io.excel.package import FORMULA_SIGNS, MARK_COLOUR, Package
from weka_impute.io.excel.reader import Sheet, naming_damage
from weka_impute.io.rows import RowsSource, changes, column_values, own_source
from weka_impute.table import Table

_MOST_CHARACTERS = 32_767
_STYLE_SAMPLE = 1000  # cells that show the usual style of a column


def write_table(table: Table, stream: BinaryIO, ending: str, decimals: int | None, mark_fills: bool) -> None:
    table = sources.weights_as_column(table)
    if (source := own_source(table, "xlsx")) is None:
        _check_ending(ending, has_macros=False)
        stream.write(_saved(_afresh(table, decimals, mark_fills)))
        return
    with naming_damage("the input"):
        package = Package(source.data)
        if not package.has_styles:
            package = Package(_saved(openpyxl.load_workbook(io.BytesIO(source.data))))
        _check_ending(ending, package.has_macros)
        _refill(package, table, source, decimals, mark_fills)
    package.save(stream)


def _check_ending(ending: str, has_macros: bool) -> None:
    right, wrong = ("xlsm", "xlsx") if has_macros else ("xlsx", "xlsm")
    if ending == wrong:
        kind = "with" if has_macros else "without"
        raise ImputeError(
            f"Excel opens a workbook {kind} macros only as .{right}: give the output that ending"
        )


def _saved(workbook: Any) -> bytes:
    workbook.save(content := io.BytesIO())
    return content.getvalue()


def _refill(
    package: Package, table: Table, source: RowsSource, decimals: int | None, mark_fills: bool
) -> None:
    sheet: Sheet = source.sheet
    layout, first, width = source.layout, sheet.first_column, len(source.layout.names)
    computed = {place for formula in sheet.formulas for place in formula.results.places()}
    has_notes = any(value is not None for row in source.rows for value in row[width:])
    free = first + (len(source.rows[0]) if has_notes else width)
    changed, kept = [], set()
    for name, values in changes(table, source, decimals):
        if is_new := name not in source.positions:
            column, free = free, free + 1
            for line in layout.header[:1]:
                style = package.usual_style([(sheet.title, line + 1, first + width - 1)])
                package.set((sheet.title, line + 1, column), _storable(name), style, mark=False)
        else:
            column = first + source.positions[name]
        others = [line for line in layout.grid.lines.tolist() if line not in values]
        sample = others[:: len(others) // _STYLE_SAMPLE + 1]
        style = package.usual_style([(sheet.title, line + 1, column) for line in sample])
        for line, value in values.items():
            place = sheet.title, line + 1, column
            if place in computed or place[1:] in sheet.merged:
                kept.add(place)
            else:
                changed.append(place)
                package.set(place, _storable(value), style, mark_fills and not is_new)
    _leave_to_spreadsheet(package, outdated(sheet.formulas, changed), kept)


def _leave_to_spreadsheet(package: Package, results: list[Place], kept: set[Place]) -> None:
    """`results` are outdated, and `kept` are the gaps that could take no value."""
    if left := kept.difference(results):
        message = f"the workbook keeps {count(len(left), 'gap')} in formulas or merged cells"
        warnings.warn(f"{message}: write another format to have them filled", ImputeWarning, stacklevel=5)
    if results:
        package.forget_results(results)
        formulas = count(len(results), "formula")
        progress.report(f"A spreadsheet computes the {formulas} over filled cells when it opens the file.")


def _afresh(table: Table, decimals: int | None, mark_fills: bool) -> Any:
    if len(table) >= MOST_ROWS or len(table.names) > MOST_COLUMNS:
        raise ImputeError(
            f"a sheet holds {MOST_ROWS:,} rows of {MOST_COLUMNS:,} columns: write CSV or Parquet"
        )
    workbook = openpyxl.Workbook()
    sheet = workbook.active
    sheet.freeze_panes = "A2"
    for index, name in enumerate(table.names):
        _set(head := sheet.cell(1, index + 1), name, mark=False)
        least_width = 20 if table.attributes[index].date_format else 10
        sheet.column_dimensions[head.column_letter].width = max(len(name) + 2, least_width)
        marked = set(table.source.gap_rows(name).tolist()) if mark_fills else ()
        for row, value in enumerate(column_values(table, index, decimals)):
            _set(sheet.cell(row + 2, index + 1), value, row in marked)
    return workbook


def _set(cell: Any, value: Any, mark: bool) -> None:
    cell.value = value = _storable(value)
    if isinstance(value, str):
        cell.data_type = "s"  # and never a formula
        cell.quotePrefix = value.startswith(FORMULA_SIGNS)
    if mark and value is not None:
        cell.fill = PatternFill("solid", fgColor=MARK_COLOUR)


def _storable(value: Any) -> Any:
    """Excel keeps 15 digits and has no infinity, so other numbers become text."""
    is_long = isinstance(value, Decimal) or (isinstance(value, int) and abs(value) >= 1e15)
    if is_long or (isinstance(value, float) and math.isinf(value)):
        return str(value)
    if isinstance(value, str) and (len(value) > _MOST_CHARACTERS or ILLEGAL_CHARACTERS_RE.search(value)):
        raise ImputeError(
            f"Excel cannot hold {value[:60]!r}, which is too long or has control codes: write CSV"
        )
    return value

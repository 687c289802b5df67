"""Which cells a workbook's formulas use."""

import re
from bisect import bisect_left, insort
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import product
from typing import Any, NamedTuple

from openpyxl.formula.tokenizer import Token, Tokenizer, TokenizerError
from openpyxl.utils import range_boundaries

MOST_ROWS, MOST_COLUMNS = 1_048_576, 16_384
_COMPUTED_REFERENCE = re.compile(r"(?i)\b(INDIRECT|OFFSET|ANCHORARRAY)\(")

Place = tuple[str, int, int]
"""A sheet's title, a row and a column, which count from 1."""


class Area(NamedTuple):
    sheet: str
    rows: range
    columns: range

    @classmethod
    def of(cls, sheet: str, cells: str) -> "Area":
        left, top, right, bottom = range_boundaries(cells)
        return cls(
            sheet, range(top or 1, (bottom or MOST_ROWS) + 1), range(left or 1, (right or MOST_COLUMNS) + 1)
        )

    def places(self) -> list[Place]:
        return list(product([self.sheet], self.rows, self.columns))


class Formula(NamedTuple):
    place: Place
    results: Area  # more than its own cell if it is an array's
    uses: list[Area] | None  # None if its text does not tell


def formulas_of(workbook: Any) -> list[Formula]:
    return [
        Formula(
            (sheet.title, cell.row, cell.column),
            Area.of(sheet.title, getattr(cell.value, "ref", cell.coordinate)),
            _used_areas(cell),
        )
        for sheet in workbook.worksheets
        for cell in sheet._cells.values()  # going through the rows would make a cell for every empty place
        if cell.data_type == "f"
    ]


def _used_areas(cell: Any) -> list[Area] | None:
    try:
        return list(_areas(getattr(cell.value, "text", cell.value), cell))
    except (ValueError, TypeError, LookupError, TokenizerError, RecursionError):
        return None


def _areas(formula: str, cell: Any) -> Iterator[Area]:
    if _COMPUTED_REFERENCE.search(formula):
        raise LookupError(formula)
    for token in Tokenizer(formula).items:
        if token.subtype != Token.RANGE:
            continue
        title, _, reference = token.value.rpartition("!")
        book = cell.parent.parent
        sheet = book[title.removeprefix("'").removesuffix("'").replace("''", "'")] if title else cell.parent
        if name := sheet.defined_names.get(reference) or book.defined_names.get(reference):
            yield from _areas(f"={name.value}", cell)
        elif "[" in reference:
            yield _in_table(reference, cell)
        else:
            yield Area.of(sheet.title, reference)


def _in_table(reference: str, cell: Any) -> Area:
    """Of a reference such as Sales[price] or Sales[[#This Row],[price]]."""
    name = reference.partition("[")[0]
    (sheet,) = (sheet for sheet in cell.parent.parent.worksheets if name in sheet.tables)
    table, parts = sheet.tables[name], re.findall(r"\[([^][]+)\]", reference)
    whole = Area.of(sheet.title, table.ref)
    named = [at for at, own in zip(whole.columns, table.tableColumns, strict=True) if own.name in parts]
    rows = range(cell.row, cell.row + 1) if "#This Row" in parts else whole.rows
    return Area(sheet.title, rows, range(named[0], named[-1] + 1) if named else whole.columns)


def outdated(formulas: list[Formula], changed: Iterable[Place]) -> list[Place]:
    """The cells whose results may follow from the changed ones, also through other formulas."""
    rows_of: dict[str, dict[int, list[int]]] = defaultdict(lambda: defaultdict(list))

    def note(places: Iterable[Place]) -> None:
        for sheet, row, column in places:
            insort(rows_of[sheet][column], row)

    def is_changed(area: Area) -> bool:
        columns = (rows for column, rows in rows_of[area.sheet].items() if column in area.columns)
        return any(bisect_left(rows, area.rows.start) < bisect_left(rows, area.rows.stop) for rows in columns)

    note(changed)
    waiting, found = formulas if rows_of else [], list[Place]()
    while True:
        current = []
        for formula in waiting:
            if formula.uses is not None and not any(map(is_changed, formula.uses)):
                current.append(formula)
                continue
            note(places := formula.results.places())
            found += places
        if len(current) == len(waiting):
            return found
        waiting = current[::-1]  # so that a chain upwards takes one pass too

"""Rows of Python values, as a spreadsheet or JSON holds them, to a Table and back.

They are read as the CSV text that they stand for, so titles, units, gap markers and options mean the same
as there.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import numpy as np

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io import sources
from weka_impute.io.delimited import clocks, numbers, quoting
from weka_impute.io.delimited.columns import GAPS
from weka_impute.io.delimited.fields import Fields
from weka_impute.io.delimited.reader import DelimitedSource, Storage, read_fields
from weka_impute.io.delimited.spelling import Examples, spell_quantities
from weka_impute.io.labels import value_of
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.times import Duration, time_values
from weka_impute.table import DAY, Attribute, Floats, Kind, Notation, Table

# 2,5 and 1.710
_COMMA_AND_POINT = re.compile(r"-?[\d.]+,(\d\d?|\d{4,})"), re.compile(r"-?[1-9]\d?\d?\.\d{3}")

Rows = Sequence[Sequence[Any]]


@dataclass(frozen=True, eq=False)
class RowsSource(DelimitedSource):
    """Line `i` of its text is `rows[i]`."""

    rows: Rows
    data: bytes  # the file
    sheet: Any = None  # of a workbook


class _NumberedFields(Fields):
    numbers: Sequence[int]

    def line_number(self, line: int) -> int:
        return self.numbers[line]


def read_rows(
    rows: Rows,
    line_numbers: Sequence[int],
    name: str,
    options: ReadOptions,
    jobs: int,
    *,
    typed: bool,
    **kept: Any,
) -> Table:
    """Rows of one length. If they are `typed`, as JSON's, strings count as quoted and no row is blank.

    `kept` goes into the source.
    """
    strings = list({value for row in rows for value in row if type(value) is str})
    spelled = _string_fields(strings, typed)
    if not options.decimal_mark and _has_decimal_commas(rows, strings):
        options = replace(options, decimal_mark=",")  # which the commas between the cells would hide
    mark = options.decimal_mark or "."
    lines = (",".join([spelled[x] if type(x) is str else _field(x, mark) for x in row]) for row in rows)
    opening = '""' * typed  # with it, a row of gaps is a record
    text = _NumberedFields(
        "".join(f"{x}\n" if x.strip(",") else f"{opening}{x}\n" for x in lines).encode(), ",", jobs
    )
    text.numbers = line_numbers
    table = read_fields(text, Storage(), name, options, jobs)
    own = {field.name: getattr(table.source, field.name) for field in fields(table.source)}
    return replace(table, source=RowsSource(**own | kept, rows=rows))


def _has_decimal_commas(rows: Rows, strings: list[str]) -> bool:
    """Whether text such as 2,5 stands beside the likes of 1.710, or in a column with real fractions."""
    commas, points = ({*filter(shape.fullmatch, strings)} for shape in _COMMA_AND_POINT)
    mixed = (
        any(type(x) is str and x in commas for x in column)
        and any(isinstance(x, float | Decimal) for x in column)
        for column in zip(*rows, strict=True)
    )
    return bool(commas) and (bool(points) or any(mixed))


def _string_fields(strings: list[str], typed: bool) -> dict[str, str]:
    """As trimmed labels, which no spreadsheet evaluates, but for the likes of -5 kg and #N/A."""
    labels = quoting.to_fields(
        arrays.to_texts([text.strip(" \t") for text in strings]), ",", typed
    ).to_pylist()
    signed = {
        x: f'"{x}"'
        for x, label in zip(strings, labels, strict=True)
        if label[:2] == "\"'" and numbers.looks_numeric(x)
    }
    return dict(zip(strings, labels, strict=True)) | signed | {gap: gap for gap in GAPS if not typed}


def _field(value: Any, mark: str) -> str:
    match value:
        case None:
            return ""
        case bool():
            return str(value).lower()
        case Decimal() | float() | int():
            return str(value) if mark == "." or "." not in str(value) else f'"{value}"'.replace(".", mark)
        case datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00").removesuffix("000")
        case timedelta():
            example = "0:00:00" + ".000" * bool(value.microseconds)
            return str(clocks.spell_like(np.array([value.total_seconds()]), Notation(), [example])[0])
        case date() | time():
            return value.isoformat()
    return '"' + json.dumps(value, default=float, ensure_ascii=False).replace('"', '""') + '"'


def own_source(table: Table, format: str) -> RowsSource | None:
    """The source, if it has this format and the table still has its rows and columns."""
    source = table.source
    if not isinstance(source, RowsSource) or source.format != format:
        return None
    return source if len(source.table) == len(table) and set(source.positions) <= set(table.names) else None


def changes(table: Table, source: RowsSource, decimals: int | None) -> Iterator[tuple[str, dict[int, Any]]]:
    """For each column, the new values by the index of their row, in the type of the column's others."""
    lines = source.layout.grid.lines
    for index, attribute in enumerate(table.attributes):
        if attribute.name not in source.positions:
            yield (
                attribute.name,
                dict(zip(lines.tolist(), column_values(table, index, decimals), strict=True)),
            )
            continue
        cells = sources.rounded(table, index, decimals)
        rows = source.changed_rows(attribute, cells)
        filled = rows[~np.isnan(cells[rows])]
        values = _like_the_others(source, attribute, cells[filled]) if len(filled) else []
        blank = dict.fromkeys(lines[rows].tolist())
        yield attribute.name, blank | dict(zip(lines[filled].tolist(), values, strict=True))


def _like_the_others(source: RowsSource, attribute: Attribute, values: Floats) -> list[Any]:
    position, grid = source.positions[attribute.name], source.layout.grid
    was, cells = source.table.attributes[position], source.table.cells[:, position]
    observed = np.flatnonzero(~np.isnan(cells))
    others = [source.rows[line][position] for line in grid.lines[observed]]
    like = next((value for value in others if type(value) is not str), others[0] if others else None)
    if not attribute.is_quantity:
        codes = cells[observed].astype(np.intp).tolist() if was.labels else []
        own: dict[str, Any] = {} if type(like) is str else {"true": True, "false": False}
        own |= {was.labels[code]: value for code, value in zip(codes[::-1], others[::-1], strict=False)}
        return [own.get(label, label) for label in (attribute.labels[int(code)] for code in values)]
    is_packed = attribute.kind is Kind.DATE and isinstance(like, int | float | Decimal)  # 20240706
    if is_packed or type(like) is str or (like is None and (was.notation.unit or was.notation.clock)):
        (examples := Examples()).add(grid, position, was, cells, ())
        texts = spell_quantities(attribute.kind, values, was, examples).to_pylist()
        return [int(float(text)) for text in texts] if is_packed else list(texts)
    plain = _plain_values(attribute, values)
    return [(datetime.min + span).time() for span in plain] if isinstance(like, time) else plain


def column_values(table: Table, index: int, decimals: int | None) -> list[Any]:
    """A column as Python values, with None for a gap, and as Decimals the numbers that no float holds."""
    cells = sources.rounded(table, index, decimals)
    present = iter(_plain_values(table.attributes[index], cells[~np.isnan(cells)]))
    values = [None if is_gap else next(present) for is_gap in np.isnan(cells).tolist()]
    if table.attributes[index].kind is Kind.NUMERIC:
        for row, text in zip(*sources.exact_cells(table, index), strict=True):
            values[row] = Decimal(text)
    return values


def _plain_values(attribute: Attribute, cells: Floats) -> list[Any]:
    if not attribute.is_quantity:
        return [value_of(attribute.labels[int(code)]) for code in cells]
    if attribute.kind is Kind.DATE:
        unit = "us" if (cells % DAY).any() else "D"
        return list(time_values(cells, np.dtype(f"datetime64[{unit}]")).tolist())
    if isinstance(attribute, Duration):
        return [timedelta(seconds=seconds) for seconds in cells.tolist()]
    return [int(number) if attribute.integer and number.is_integer() else number for number in cells.tolist()]

"""A workbook as the zip of XML parts that it is, in which single cells are changed.

openpyxl saves only what it understands, and so would lose shapes, slicers and the results of all formulas.
"""

import io
import zipfile
from collections import Counter
from copy import deepcopy
from datetime import date, datetime, time, timedelta
from string import digits
from typing import Any, BinaryIO

from lxml import etree
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils import column_index_from_string, get_column_letter
from openpyxl.utils.datetime import to_excel
from openpyxl.xml.constants import ARC_CONTENT_TYPES, ARC_STYLE, SHEET_MAIN_NS, XML_NS

from weka_impute.io.excel.formulas import Place

MARK_COLOUR = "FFFFF2A8"
FORMULA_SIGNS = ("=", "+", "-", "@")
_TIME_FORMATS = {date: "14", time: "21", datetime: "22", timedelta: "46"}  # built into every spreadsheet
_NS = f"{{{SHEET_MAIN_NS}}}"


class Package:
    def __init__(self, data: bytes) -> None:
        reader = ExcelReader(io.BytesIO(data))
        reader.read_manifest()
        reader.read_workbook()
        self._epoch = reader.wb.epoch
        self._archive, self._main = zipfile.ZipFile(io.BytesIO(data)), reader.parser.workbook_part_name
        self._paths = {sheet.name: relation.target for sheet, relation in reader.parser.find_sheets()}
        self._parts: dict[str, Any] = {}
        self._cells: dict[str, dict[int, dict[int, Any]]] = {}
        self._styles: dict[tuple[str, ...], str] = {}

    @property
    def has_macros(self) -> bool:
        return b"macroEnabled.main+xml" in self._archive.read(ARC_CONTENT_TYPES)

    @property
    def has_styles(self) -> bool:
        return ARC_STYLE in self._archive.namelist()

    def usual_style(self, places: list[Place]) -> str:
        cells = (self._rows(sheet).get(row, {}).get(column) for sheet, row, column in places)
        styles = Counter(cell.get("s", "0") for cell in cells if cell is not None)
        return max(styles, key=styles.__getitem__, default="0")

    def set(self, place: Place, value: Any, usual_style: str, mark: bool) -> None:
        """A cell that has no style, or no number format, gets the usual one."""
        cell = self._cell(place)
        style = usual_style if cell.get("s", "0") == "0" else cell.get("s")
        name = cell.get("r")
        cell.clear()
        cell.set("r", name)
        cell.set("s", self._style(style, usual_style, value, mark and value is not None))
        if isinstance(value, str):
            cell.set("t", "inlineStr")
            text = etree.SubElement(etree.SubElement(cell, f"{_NS}is"), f"{_NS}t")
            text.set(f"{{{XML_NS}}}space", "preserve")
            text.text = value
        elif isinstance(value, bool):
            cell.set("t", "b")
            etree.SubElement(cell, f"{_NS}v").text = str(int(value))
        elif value is not None:
            number = to_excel(value, self._epoch) if type(value) in _TIME_FORMATS else value
            etree.SubElement(cell, f"{_NS}v").text = str(number).removesuffix(".0")

    def forget_results(self, places: list[Place]) -> None:
        """A spreadsheet computes them when it opens the workbook, and other readers see no stale value."""
        for cell in map(self._cell, places):
            etree.strip_elements(cell, f"{_NS}v")
            cell.attrib.pop("t", None)
        book = self._part(self._main)
        if book.find(f"{_NS}calcPr") is None:
            earlier = ("sheets", "functionGroups", "externalReferences", "definedNames")
            *_, last = book.iterchildren(*(_NS + tag for tag in earlier))
            last.addnext(book.makeelement(f"{_NS}calcPr"))
        book.find(f"{_NS}calcPr").set("fullCalcOnLoad", "1")

    def save(self, stream: BinaryIO) -> None:
        with zipfile.ZipFile(content := io.BytesIO(), "w") as archive:
            for entry in self._archive.infolist():
                if (part := self._parts.get(entry.filename)) is None:
                    data = self._archive.read(entry)
                else:
                    data = etree.tostring(part, xml_declaration=True, encoding="UTF-8", standalone=True)
                if entry.filename == ARC_CONTENT_TYPES:  # a filled template is a workbook
                    data = data.replace(b".template.m", b".sheet.m")
                archive.writestr(zipfile.ZipInfo(entry.filename), data, zipfile.ZIP_DEFLATED)
        stream.write(content.getbuffer())

    def _part(self, path: str) -> Any:
        if path not in self._parts:
            parser = etree.XMLParser(resolve_entities=False, remove_comments=True)
            self._parts[path] = etree.fromstring(self._archive.read(path), parser)
        return self._parts[path]

    def _rows(self, sheet: str) -> dict[int, dict[int, Any]]:
        """The cells by row and column, with the row itself as column 0. Their places may be implied."""
        if sheet not in self._cells:
            root = self._part(self._paths[sheet])
            rows, number = self._cells.setdefault(sheet, {}), 0
            for row in root.find(f"{_NS}sheetData"):
                number, column = int(float(row.get("r", number + 1))), 0
                row.set("r", str(number))
                rows[number] = {0: row}
                for cell in row.iterchildren(f"{_NS}c"):
                    if (name := cell.get("r")) is None:
                        cell.set("r", name := f"{get_column_letter(column + 1)}{number}")
                    column = column_index_from_string(name.rstrip(digits))
                    rows[number][column] = cell
        return self._cells[sheet]

    def _cell(self, place: Place) -> Any:
        sheet, number, column = place
        rows, root = self._rows(sheet), self._part(self._paths[sheet])
        if number not in rows:
            rows[number] = {0: root.makeelement(f"{_NS}row", r=str(number))}
            root.find(f"{_NS}sheetData").insert(sum(other < number for other in rows), rows[number][0])
        cells = rows[number]
        if column not in cells:
            if column > max(cells):  # the optional hints at the size may no longer hold
                cells[0].attrib.pop("spans", None)
                for hint in root.findall(f"{_NS}dimension"):
                    root.remove(hint)
            cells[column] = root.makeelement(f"{_NS}c", r=f"{get_column_letter(column)}{number}")
            cells[0].insert(sum(0 < other < column for other in cells), cells[column])
        return cells[column]

    def _style(self, own: str, usual: str, value: Any, mark: bool) -> str:
        """The number of the style `own`, changed as the value and the mark need."""
        quoted = isinstance(value, str) and value.startswith(FORMULA_SIGNS)
        key = own, usual, _TIME_FORMATS.get(type(value), "0"), str(quoted), str(mark)
        if key not in self._styles:
            styles = self._part(ARC_STYLE).find(f"{_NS}cellXfs")
            style = deepcopy(styles[int(own)])
            formats = style.get("numFmtId", "0"), styles[int(usual)].get("numFmtId", "0"), key[2]
            if formats[0] == "0" and (number_format := next((f for f in formats if f != "0"), None)):
                style.attrib.update({"numFmtId": number_format, "applyNumberFormat": "1"})
            if quoted:  # or editing the cell would make it a formula
                style.set("quotePrefix", "1")
            if mark:
                fills = self._part(ARC_STYLE).find(f"{_NS}fills")
                fill = fills.makeelement(f"{_NS}fill")
                pattern = etree.SubElement(fill, f"{_NS}patternFill", patternType="solid")
                etree.SubElement(pattern, f"{_NS}fgColor", rgb=MARK_COLOUR)
                style.attrib.update({"fillId": _append(fills, fill), "applyFill": "1"})
            self._styles[key] = own if style.items() == styles[int(own)].items() else _append(styles, style)
        return self._styles[key]


def _append(items: Any, item: Any) -> str:
    """Its number in a counted list."""
    items.append(item)
    items.set("count", str(len(items)))
    return str(len(items) - 1)

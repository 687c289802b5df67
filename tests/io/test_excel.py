import re
import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import Font
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.worksheet.formula import ArrayFormula
from openpyxl.worksheet.table import Table as ExcelTable
from openpyxl.xml.constants import XLSM, XLSX

from tests.support import SAMPLES, column_of, table_of
from weka_impute import ImputeError, ImputeWarning, MeanModeImputer, read, write
from weka_impute.cli.main import main


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save("in.xlsx")
    return book


def impute(*options):
    assert main(["impute", "in.xlsx", "-o", "out.xlsx", "--method", "mean-mode", *options]) == 0
    return openpyxl.load_workbook("out.xlsx")


def rewrite(change):
    with zipfile.ZipFile("in.xlsx") as archive:
        parts = {name: change(archive.read(name)) for name in archive.namelist()}
    with zipfile.ZipFile("in.xlsx", "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, content)


def give_results(number):
    rewrite(lambda xml: re.sub(rb"<v ?/>|<v></v>", b"<v>%d</v>" % number, xml))


@pytest.mark.parametrize(
    "values",
    [
        (1.234, 2.234, 3.234),
        (datetime(2024, 1, 1), datetime(2024, 1, 2), datetime(2024, 1, 3)),
        (time(9), time(9, 30), time(10)),
        (timedelta(hours=20), timedelta(hours=25), timedelta(hours=30)),
        (20231231, 20240101, 20240102),
        ("-10 kg", "5 kg", "20 kg"),
        ("<1.5", 2, 2.5),
        (True, True, True),
        ("007", "007", "007"),
        ("two\nlines", "two\nlines", "two\nlines"),
    ],
)
def test_a_fill_has_the_type_of_its_column(values):
    workbook(["n", "x"], [1, values[0]], [2, "#N/A"], [3, values[2]])
    found = [cell.value for cell in impute().active["B"][1:]]
    assert (found, type(found[1])) == (list(values), type(values[1]))


def test_the_rest_of_the_workbook_is_kept():
    rows = [
        ["Rain in 2024"],
        [],
        ["town", "mm", "days"],
        ["a", 1.5, 2],
        ["a", None, 4],
        [None, 2.5, 6],
        [],
        ["Source: us"],
    ]
    book = workbook(*([None, *row] for row in rows))
    book.active["C4"].number_format, book.active["B3"].font = "0.00", Font(bold=True)
    book.create_sheet("notes", 0)["A1"] = "=SUM(Sheet!C4:C6)"
    book.save("in.xlsx")
    result = impute("--mark-fills", "--add-indicator")
    sheet = result["Sheet"]
    assert [[cell.value for cell in row] for row in sheet["B3:F6"]] == [
        ["town", "mm", "days", "town_filled", "mm_filled"],
        ["a", 1.5, 2, 0, 0],
        ["a", 2, 4, 0, 1],
        ["a", 2.5, 6, 1, 0],
    ]
    assert (sheet["B1"].value, sheet["C8"].value, result["notes"]["A1"].value) == (
        "Rain in 2024",
        None,
        "=SUM(Sheet!C4:C6)",
    )
    assert (sheet["C5"].number_format, sheet["B3"].font.b) == ("0.00", True)
    assert [cell.coordinate for row in sheet for cell in row if cell.fill.fill_type] == ["C5", "B6"]


def test_a_formula_stays_and_teaches_nothing_where_it_counted_a_gap_as_zero():
    workbook(["a", "b", "sum"], [1, 2, "=A2+B2"], [None, 4, "=SUM(A3:B3)"], [3, 4, "=A4+B4"])
    give_results(7)
    assert column_of(read("in.xlsx"), "sum") == [7, None, 7]
    assert [cell.value for cell in impute().active[3]] == [2, 4, "=SUM(A3:B3)"]


def test_a_merged_label_is_that_of_each_row():
    book = workbook(["c", "x"], ["a", 1], [None, 2], ["b", 3])
    book.active.merge_cells("A2:A3")
    book.save("in.xlsx")
    assert column_of(read("in.xlsx"), "c") == ["a", "a", "b"]


def test_a_sheet_is_chosen_by_name_or_number():
    book = workbook(["a", "b"], [1, 2])
    book.create_sheet("more").append(["c", "d"])
    book.save("in.xlsx")
    assert [read("in.xlsx", sheet=sheet).names for sheet in (None, "more", "2")] == [
        ("a", "b"),
        ("c", "d"),
        ("c", "d"),
    ]
    with pytest.raises(ImputeError, match="its sheets are 'Sheet', 'more'"):
        read("in.xlsx", sheet="less")


def test_text_stays_text_in_a_workbook_and_on_its_way_to_csv():
    write(table_of(**{"=c": ["=1+1", "=1+1", None], "x": [1, 2, 3]}), "in.xlsx")
    assert [(cell.value, cell.data_type) for cell in impute().active["A"]] == [
        ("=c", "s"),
        *[("=1+1", "s")] * 3,
    ]
    write(read("out.xlsx"), "out.csv")
    assert Path("out.csv").read_text().splitlines()[:2] == ['"\'=c",x', '"\'=1+1",1']


def test_the_fills_of_another_format_are_marked():
    table = read(SAMPLES / "labor.arff")
    write(MeanModeImputer().fit_transform(table), "out.xlsx", mark_fills=True)
    rows = openpyxl.load_workbook("out.xlsx").active.iter_rows(min_row=2)
    assert [[bool(cell.fill.fill_type) for cell in row] for row in rows] == table.gaps.tolist()


def parts(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def test_every_other_part_of_the_file_keeps_its_bytes():
    book = workbook(["a", "b"], [1, 2], [None, 3])
    book.create_sheet("more")["A1"] = "=1+1"
    book.save("in.xlsx")
    with zipfile.ZipFile("in.xlsx", "a") as archive:
        archive.writestr("xl/slicers/slicer1.xml", "<slicers/>")
    impute()
    before, after = parts("in.xlsx"), parts("out.xlsx")
    assert list(before) == list(after)
    assert {name for name in before if before[name] != after[name]} <= {
        "xl/worksheets/sheet1.xml",
        "xl/styles.xml",
    }


@pytest.mark.parametrize(
    ("formula", "is_kept"),
    [
        ("=Sheet!A2*rate", True),
        ("=SUM(Sheet!B:B)+SUM(Sales[b])", True),
        ("=SUM(A3:B3)", True),
        ("=Sheet!$A$3", False),
        ("=SUM(Sheet!A:A)", False),
        ("=SUM(Sales[a])", False),
        ("=gap+1", False),
        ("='it''s'!A9", False),
        ('=INDIRECT("Sheet!A3")', False),
    ],
)
def test_a_formula_keeps_its_result_unless_that_follows_from_a_fill(formula, is_kept):
    book = workbook(["a", "b"], [1, 2], [None, 4], [3, 4])
    book.active.add_table(ExcelTable(displayName="Sales", ref="A1:B4"))
    for name, place in {"rate": "Sheet!$B$2", "gap": "Sheet!$A$3"}.items():
        book.defined_names[name] = DefinedName(name, attr_text=place)
    other = book.create_sheet("it's")
    other["A1"], other["A9"] = formula, "=Sheet!A3"
    book.save("in.xlsx")
    give_results(7)
    assert impute()["it's"]["A1"].value == formula
    assert openpyxl.load_workbook("out.xlsx", data_only=True)["it's"]["A1"].value == (7 if is_kept else None)


def test_a_formula_over_another_sheets_row_is_no_gap():
    book = workbook(["a", "b", "c"], [1, None, "=SUM(Other!A2:B2)"], [2, 3, 4])
    book.create_sheet("Other")
    book.save("in.xlsx")
    give_results(7)
    assert column_of(read("in.xlsx"), "c") == [7, 4]


def test_a_formula_over_a_gap_in_a_tables_own_row_is_a_gap():
    book = workbook(["a", "b", "c"], *([a, 1, "=T[[#This Row],[a]]"] for a in (7, None)))
    book.active.add_table(ExcelTable(displayName="T", ref="A1:C3"))
    book.save("in.xlsx")
    give_results(7)
    assert column_of(read("in.xlsx"), "c") == [7, None]


def test_a_fill_looks_like_most_of_its_column():
    book = workbook(["n", "x"], [1, 1], [2, 2], [3, None], [4, 3])
    for name, colour in {"B2": "FFFF0000", "B3": "FF0000FF", "B5": "FF0000FF"}.items():
        book.active[name].font = Font(color=colour)
    book.save("in.xlsx")
    assert impute().active["B4"].font.color.rgb == "FF0000FF"


def test_cells_may_leave_their_places_implied_and_a_row_may_be_absent():
    workbook(["a", "b"], [1, 2], [3, None], [], [5, 4])
    rewrite(lambda xml: re.sub(rb'<row r="4"(/>|></row>)| r="([AB][12]|[12])"', b"", xml))
    assert list(impute("--empty-rows", "fill").active.values)[1:] == [(1, 2), (3, 3), (3, 3), (5, 4)]


def test_a_workbook_with_macros_keeps_its_ending():
    workbook(["a", "b"], [1, 2])
    with pytest.raises(ImputeError, match=r"without macros only as \.xlsx"):
        write(read("in.xlsx"), "out.xlsm")
    rewrite(lambda xml: xml.replace(XLSX.encode(), XLSM.encode()))
    with pytest.raises(ImputeError, match=r"with macros only as \.xlsm"):
        write(read("in.xlsx"), "out.xlsx")
    write(read("in.xlsx"), "out.xlsm")
    assert parts("out.xlsm")["[Content_Types].xml"] == parts("in.xlsx")["[Content_Types].xml"]


def test_a_mistake_is_named_by_its_row_and_damage_as_damage():
    workbook(["t", "x"], ["a\nb", 1.5], ["c", 2.5], ["d", "oops"])
    with pytest.raises(ImputeError, match="line 4, column 'x'"):
        read("in.xlsx")
    Path("in.xlsx").write_bytes(Path("in.xlsx").read_bytes()[:-30])
    with pytest.raises(ImputeError, match="damaged"):
        read("in.xlsx")


def test_a_blank_row_is_no_record_and_text_numbers_show_the_decimal_mark():
    workbook(["a", "b", "c"], ["1.710", "2,5", 1.234], [], [None, None, 1], ["2.000", "3", None])
    assert read("in.xlsx").cells[0].tolist() == [1710, 2.5, 1.234]
    assert (len(read("in.xlsx")), len(read("in.xlsx", empty_rows="fill"))) == (3, 4)


def test_only_a_workbook_can_mark_its_fills(capsys):
    workbook(["a", "b"], [1, 2])
    assert main(["impute", "in.xlsx", "-o", "out.csv", "--mark-fills"]) == 1
    assert "--mark-fills goes with" in capsys.readouterr().err
    with pytest.raises(ImputeError, match="only an Excel workbook"):
        write(read("in.xlsx"), "out.csv", mark_fills=True)


def test_numbers_may_stand_among_text_with_decimal_commas():
    workbook(["n", "x"], [1, "1200,5"], [2, 1776.3], [3, 980])
    assert column_of(read("in.xlsx"), "x") == [1200.5, 1776.3, 980]


def test_a_formula_that_stays_a_gap_is_named():
    workbook(["a", "b"], [1, 2], [2, "=NA()"], [3, 4])
    with pytest.warns(ImputeWarning, match="keeps 1 gap in formulas"):
        write(MeanModeImputer().fit_transform(read("in.xlsx")), "out.xlsx")


def test_no_fill_goes_into_the_results_of_an_array_formula():
    book = openpyxl.Workbook()
    for row in [("x", "y"), (1, None), (2, "#N/A"), (3, 6), (4, 8)]:
        book.active.append(row)
    book.active["B2"] = ArrayFormula("B2:B3", "=A2:A3*2")
    book.save("t.xlsx")
    with pytest.warns(ImputeWarning, match="keeps 2 gaps in formulas"):
        write(MeanModeImputer().fit_transform(read("t.xlsx")), "t.xlsx")
    assert openpyxl.load_workbook("t.xlsx").active["B3"].value == "#N/A"

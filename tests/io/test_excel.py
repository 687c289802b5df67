import zipfile
from datetime import datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest
from openpyxl.styles import Font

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
    for formula, result in ((b"A2+B2", b"3"), (b"SUM(A3:B3)", b"4"), (b"A4+B4", b"7")):
        rewrite(
            lambda xml, f=formula, r=result: xml.replace(
                f + b"</f><v />", f + b"</f><v>" + r + b"</v>"
            ).replace(f + b"</f><v></v>", f + b"</f><v>" + r + b"</v>")
        )
    assert column_of(read("in.xlsx"), "sum") == [3, None, 7]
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


def test_a_workbook_that_would_lose_a_part_is_not_replaced():
    workbook(["a", "b"], [1, 2])
    with zipfile.ZipFile("in.xlsx", "a") as archive:
        archive.writestr("xl/slicers/slicer1.xml", "<slicers/>")
    with pytest.raises(ImputeError, match="would lose slicers"):
        write(read("in.xlsx"), "in.xlsx")
    with pytest.warns(ImputeWarning, match="slicers"):
        write(read("in.xlsx"), "out.xlsx")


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

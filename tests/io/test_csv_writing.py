import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.io.csv_support import columns, filled, parse, written
from tests.support import table_of
from weka_impute.errors import ImputeError
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.io import delimited
from weka_impute.io.read_options import ReadOptions


def test_decimals_round_the_fills_alone():
    assert filled("x,y\n0.123456,1\n1,1\n,1\n", decimals=2) == "x,y\n0.123456,1\n1,1\n0.56,1\n"


def test_a_blanked_cell_gets_its_columns_marker_and_a_blanked_row_stays_a_row():
    table = parse("a,b,c\n1,NA,x\n2,3,y\n4,5,?\n")
    cells = table.cells.copy()
    cells[1] = np.nan
    assert written(table.with_cells(cells)) == b'a,b,c\n1,NA,x\n"",NA,?\n4,5,?\n'
    assert len(parse(written(table_of(a=[1, None, 2], b=[1, None, 2])))) == 3


def test_indicators_are_added_in_the_files_dialect():
    table = parse("Title\r\na;b\r\n1,5;1\r\n;2\r\n2;3\r\nTotal;6\r\n")
    text = written(MeanModeImputer(add_indicator=True).fit_transform(table))
    assert text == b"Title\r\na;b;a_filled\r\n1,5;1;0\r\n1,75;2;1\r\n2;3;0\r\nTotal;6;\r\n"


def test_labels_that_were_read_as_numbers_keep_their_text():
    imputer = MeanModeImputer().fit(parse("zip,x\n01,1\n01,1\n2,1\n"))
    assert written(imputer.transform(parse("zip,x\n2.0,1\n,1\n"))) == b"zip,x\n2.0,1\n01,1\n"


def test_labels_in_another_order_change_nothing():
    table = parse("c\nb\n a\n")
    swapped = replace(table, cells=1 - table.cells, attributes=[replace(table.attributes[0], labels="ab")])
    assert written(swapped) == b"c\nb\n a\n"


def test_a_label_that_the_encoding_lacks_is_refused():
    imputer = MeanModeImputer().fit(parse("c,d\nŁódź,é\n"))
    with pytest.raises(ImputeError, match="UTF-8"):
        written(imputer.transform(parse("c,d\n,é\n".encode("cp1252"))))


def test_the_ending_decides_between_tabs_and_commas():
    assert written(parse("sep=;\na;b\n1,5;x\ty\n"), format="tsv") == b'a\tb\n1,5\t"x\ty"\n'
    tabs = delimited.read_table(b"a\tb\n1,5\tx\n", "in.tsv", ReadOptions())
    assert written(tabs, format="csv") == b'a,b\n"1,5",x\n'
    assert written(tabs) == b"a\tb\n1,5\tx\n"


@pytest.mark.parametrize("label", ["=cmd|' /C calc'!A0", "@SUM(A1)", "+1+1", "-2+3", "\t=1", "'=1", "-ve"])
def test_a_label_from_elsewhere_stays_text_in_a_spreadsheet_and_reads_back(label):
    table = table_of(**{label: [label], "x": [-5]})
    assert written(table).decode() == f'"\'{label}",x\n"\'{label}",-5\n'
    assert columns(parse(written(table))) == columns(table)


@pytest.mark.parametrize("label", ["-5", "+", "-", "--", "+1.5", "A+", "'quoted'", "="])
def test_a_harmless_label_gets_no_apostrophe(label):
    assert written(table_of(c=[label])).decode().replace('"', "") == f"c\n{label}\n"


def test_a_files_own_formulas_are_left_alone():
    assert filled("c,x\n=A1,1\n,1\n") == "c,x\n=A1,1\n=A1,1\n"


LABELS = st.text("a1.,;'\"=-# \n\t|é", min_size=1, max_size=4) | st.sampled_from(
    ["NA", "?", "None", "01", "1", "1.0", "true", "TRUE", "inf", "5 kg", "$5"]
)
NUMBERS = st.floats(allow_nan=False) | st.integers(-9, 9).map(float)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(
    st.lists(st.tuples(st.none() | LABELS, st.none() | NUMBERS), max_size=4), st.sampled_from(["csv", "tsv"])
)
def test_any_table_reads_back_as_it_was_written(rows, format):
    rows = [*rows, (None, 1.0)]  # without a bare number, quotes around digits would mean nothing
    table = table_of(c=[row[0] for row in rows], x=[row[1] for row in rows])
    assert columns(parse(written(table, format=format))) == columns(table)


def test_threads_and_blocks_change_nothing():
    rows = (f'{row * 0.25},"a,{row % 7}",{row % 5 or ""}\r\n' for row in range(45_000))
    data = ("x,c,n\r\n" + "".join(rows)).encode()
    table = delimited.read_table(data, "in.csv", ReadOptions(), jobs=2)
    assert np.array_equal(table.cells[:, 0], np.arange(45_000) / 4)
    assert written(MeanModeImputer().fit_transform(table), jobs=2) == data.replace(b",\r", b",2\r")


def test_files_are_read_and_written_without_pandas_or_the_encoding_detector(tmp_path):
    (tmp_path / "a.csv").write_text('x;d;c\n1.000,5 €;31/01/2024;"é"\n;;\n;;a\n2 €;01/02/2024;\n', "utf-8")
    script = (
        "import sys; from weka_impute.io.files import read, write\n"
        "from weka_impute.imputers.mean_mode import MeanModeImputer as M\n"
        "write(read('a.csv'), 'a.parquet')\n"
        "for a in 'a.csv', 'a.parquet':\n"
        "    for b in 'b.csv', 'b.parquet': write(M().fit_transform(read(a)), b)\n"
        "print({'pandas', 'charset_normalizer'} & set(sys.modules))"
    )
    done = subprocess.run([sys.executable, "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert (done.stderr, done.stdout) == ("", "set()\n")

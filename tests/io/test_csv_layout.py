import csv
import io

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.io.csv_support import columns, filled, parse, written
from weka_impute.errors import ImputeError, ImputeWarning
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.table import Kind

CLEAN = "town,rain,days\nZürich,1.5,2\nKöln,@,4\nZürich,3,6\n"
COLUMNS = {"town": ["Zürich", "Köln", "Zürich"], "rain": [1.5, None, 3], "days": [2, 4, 6]}
DIALECTS = {
    "clean": CLEAN,
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "semicolons": CLEAN.replace(",", ";"),
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN[:-1],
    "blank rows": "\n" + CLEAN.replace("\n", "\n\n  \n"),
    "bare separators below": CLEAN + ",,\n,,\n",
    "title": "Rain, by town\n\n" + CLEAN,
    "title from a spreadsheet": "Rain in 2024,,\n,,\n" + CLEAN,
    "comments": "# made today, by us, here\n" + CLEAN + "# the end\n",
    "code fence": f"```csv\n{CLEAN}```\n",
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators in the rows": CLEAN.replace("\n", ",\n").replace("days,", "days"),
    "notes below": CLEAN + "\nSource: our own gauges,,\nAll figures are rounded\n",
    "totals": CLEAN + "Total,4.5,12\n",
}


@pytest.mark.parametrize("text", DIALECTS.values(), ids=DIALECTS)
def test_a_dialect_reads_as_the_clean_file_and_is_written_back(text):
    assert columns(parse(text.replace("@", ""))) == COLUMNS
    assert filled(text.replace("@", "")) == text.replace("@", "2.25")


@pytest.mark.parametrize(
    ("codec", "mark"),
    [("cp1252", ""), *((codec, "\ufeff") for codec in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le"))],
)
def test_an_encoding_and_its_byte_order_mark_are_kept(codec, mark):
    data = (mark + CLEAN.replace("@", "")).encode(codec)
    assert columns(parse(data)) == COLUMNS
    assert filled(data) == (mark + CLEAN.replace("@", "2.25")).encode(codec)


@pytest.mark.parametrize("codec", ["cp1251", "utf-16-le"])
def test_another_encoding_is_asked_for_and_then_kept(codec):
    text = "city,x\nМосква,1\nКазань,@\n"  # noqa: RUF001
    data = text.replace("@", "").encode(codec)
    with pytest.raises(ImputeError, match="--encoding"):
        parse(data)
    assert filled(data, encoding=codec) == text.replace("@", "1").encode(codec)


def test_padding_is_not_part_of_a_cell_and_stays_in_the_file():
    text = 'a , b, c\n1 , "x, y", 2\n3 , , \n'
    assert columns(parse(text)) == {"a": [1, 3], "b": ["x, y", None], "c": [2, None]}
    assert filled(text) == 'a , b, c\n1 , "x, y", 2\n3 , "x, y", 2\n'


def test_columns_aligned_with_spaces_are_found():
    assert columns(parse("  a    b\n 10  2.5 \n  3   NA\n")) == {"a": [10, 3], "b": [2.5, None]}


def test_a_quote_inside_a_bare_cell_stands_for_itself():
    table = parse('item,n\n5" pipe,1\n"a, ""b""",2\n6" pipe,3\n')
    assert columns(table)["item"] == ['5" pipe', 'a, "b"', '6" pipe']


@pytest.mark.parametrize(("row", "count"), [("3", "1 cell "), ("3,4,5", "3 cells")])
def test_a_ragged_row_is_named_by_the_line_that_an_editor_shows(row, count):
    with pytest.raises(ImputeError, match=f"in.csv, line 5 has {count}.*--separator"):
        parse(f'a,b\n1,"two\nlines"\n\n{row}\n6,7\n')


def test_repeated_and_empty_names_are_told_apart_and_written_as_they_were():
    text = "x,x,,y\n1,2,3,4\n1,,3,4\n"
    assert parse(text).names == ("x", "x_2", "column_3", "y")
    assert filled(text) == "x,x,,y\n1,2,3,4\n1,2,3,4\n"


@pytest.mark.parametrize(
    "text",
    [
        ",x\n0,1\n1,NA\n",
        '"","x"\n"1",1\n"2",NA\n',
        '"x","y"\n"1",1,2\n"2",NA,2\n',
        '"x" "y"\n"1" 1 2\n"2" NA 2\n',
    ],
)
def test_the_row_names_of_r_and_pandas_are_not_data(text):
    assert [attribute.kind for attribute in parse(text).attributes[:2]] == [Kind.STRING, Kind.NUMERIC]
    assert filled(text) == text.replace("NA", "1")


def test_a_first_line_of_data_is_not_taken_for_names():
    text = "5.1,3,setosa\n4.9,,setosa\n"
    with pytest.raises(ImputeError, match=r"line 1 looks like data.*--header-line 0"):
        parse(text)
    assert parse(text, header_line=0).names == ("column_1", "column_2", "column_3")
    assert filled(text, header_line=0) == "5.1,3,setosa\n4.9,3,setosa\n"
    assert parse(text, header_line=1).names == ("5.1", "3", "setosa")


@pytest.mark.parametrize("header", ["0,1,2", "2019,2020,2021", "id,400.5,401.5"])
def test_numbers_that_are_plainly_names_are_a_header(header):
    assert parse(f"{header}\n7,8,9\n").names == tuple(header.split(","))


def test_the_separator_and_the_header_line_can_be_given():
    assert columns(parse("a:b\nc:d\ne:f\n1:2\n", separator=":", header_line=3)) == {"e": [1], "f": [2]}
    with pytest.raises(ImputeError, match="--separator must be"):
        parse("a,b\n", separator="::")
    with pytest.raises(ImputeError, match="--header-line 9"):
        parse("a,b\n", header_line=9)


def test_a_row_of_separators_is_a_record_where_every_column_has_gaps():
    assert filled("a,b\n1,\n,\n,2\n") == "a,b\n1,2\n1,2\n1,2\n"
    assert filled("a\n1\n\n3\n\n") == "a\n1\n2\n3\n\n"


def test_a_spreadsheets_blank_row_is_not_invented():
    text = "a,b\n1,2\n,\n3,4\n"
    with pytest.warns(ImputeWarning, match="line 3.*--empty-rows"):
        assert filled(text) == text
    assert filled(text, empty_rows="skip") == text
    assert filled(text, empty_rows="fill") == "a,b\n1,2\n2,3\n3,4\n"


def test_a_last_row_named_total_is_data_unless_it_adds_up():
    assert len(parse("firm,x\nShell,1\nBP,2\nTotal,7\n")) == 3


@pytest.mark.parametrize("text", ["a,b\n", "a,b", "a\n"])
def test_a_header_alone_comes_back(text):
    assert len(parse(text)) == 0
    assert filled(text) == text


@pytest.mark.parametrize(("data", "message"), [(b"", "empty"), (b" \n\n", "empty")])
def test_a_file_without_a_table_is_refused(data, message):
    with pytest.raises(ImputeError, match=message):
        parse(data)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(
    st.lists(st.lists(st.text('ab"é,;\n\r \t', max_size=4), min_size=3, max_size=3), max_size=4),
    st.sampled_from(",;\t"),
)
def test_cells_are_what_pythons_csv_module_wrote(rows, separator):
    rows = [[f"x{cell}x" for cell in row] for row in rows]
    stream = io.StringIO(newline="")
    csv.writer(stream, delimiter=separator).writerows([["p", "q", "r"], *rows])
    table = parse(stream.getvalue(), separator=separator)
    assert [list(row) for row in zip(*columns(table).values(), strict=True)] == rows
    assert written(table).decode() == stream.getvalue()


@pytest.mark.filterwarnings("ignore::weka_impute.errors.ImputeWarning")
@settings(derandomize=True, max_examples=400, deadline=None)
@given(st.lists(st.sampled_from([*'a1,,;"\n\n\r \t.-#é0', "NA", "2020-01-02", "1/2/03"]), max_size=16))
def test_any_text_is_refused_with_a_message_or_written_back_unchanged(pieces):
    text = "".join(pieces)
    try:
        table = parse(text)
    except ImputeError:
        return
    assert written(table).decode() == text


def test_a_fill_does_not_open_a_quote_that_a_later_cell_would_close():
    assert filled(b'x,n\n"a,1\n"a,2\n"b",3\n,4\n5",5\n').endswith(b'"b",3\n"""a",4\n5",5\n')


@pytest.mark.parametrize("names", [("r1", "", "r3"), ("1", "1.1", "2")])
def test_the_row_names_of_r_are_never_filled_or_learnt_from(names):
    text = "a\tb\n{}\t1\t2\n{}\t@\t3\n{}\t3\t5\n".format(*names)
    assert parse(text.replace("@", "")).attributes[0].is_text
    assert filled(text.replace("@", "").encode()) == text.replace("@", "2").encode()


def test_empty_rows_at_the_end_are_no_records():
    text = "a,b\n1,2\n@,4\n3,#\n,\n,\n"
    holed, whole = (text.replace("@", a).replace("#", b) for a, b in (("", ""), ("2", "3")))
    assert filled(holed) == whole
    assert filled(holed, empty_rows="fill").endswith("3,3\n2,3\n2,3\n")


ANSWERS = "".join(
    f"{20 + row},{'Yes' if row % 3 else 'No'},{'red' if row % 4 else 'blue'}\n" for row in range(30)
)
SURVEYS = {
    "qualtrics": 'Q1,Q2,Q3\nAge,"Tea, or not",Colour\n' + ",".join(['"{""ImportId"":""QID1""}"'] * 3) + "\n",
    "questions": "Q1,Q2,Q3\nHow old are you?,Tea,Colour\n",
    "surveymonkey": "Q1,Q2,Q3\n,Response,\n",
    "choices": "Q1,Q2,\n,Tea,Colour\n",
}


@pytest.mark.parametrize("header", SURVEYS.values(), ids=SURVEYS)
def test_a_survey_tools_other_header_rows_are_kept_and_are_no_records(header):
    table = parse(header + ANSWERS + "9,,\n")
    assert (len(table), table.attributes[1].labels) == (31, ("No", "Yes"))
    assert filled(header + ANSWERS + "9,,\n") == header + ANSWERS + "9,Yes,red\n"


def test_header_rows_follow_the_columns_and_the_separator():
    table = MeanModeImputer(add_indicator=True).fit_transform(
        parse(SURVEYS["qualtrics"] + ANSWERS + "9,,red\n")
    )
    assert written(table, format="tsv").startswith(b'Q1\tQ2\tQ3\tQ2_filled\nAge\t"Tea, or not"\tColour\t\n')


def test_a_row_that_may_belong_to_the_header_is_asked_about():
    labels = "a,b\nTea,Colour\n" + "".join(
        line.partition(",")[2] for line in ANSWERS.splitlines(keepends=True)
    )
    for text in (labels, "a,b,c\nyears,,\n" + ANSWERS):
        with pytest.raises(ImputeError, match=r"line 2.*--header-rows"):
            parse(text)
        assert len(parse(text, header_rows=2)) == 30
    assert len(parse(labels, header_rows=1)) == 31


def test_a_first_line_of_labels_that_recur_is_asked_about():
    text = "".join(f"p{row},{'ab'[row % 2]},{'xyz'[row % 3]}\n" for row in range(12))
    with pytest.raises(ImputeError, match="line 1 looks like data"):
        parse(text)
    assert len(parse(text, like=parse(text, header_line=0).attributes)) == 12


@pytest.mark.parametrize(
    "text", ["Tea,Milk\nTea,\n,Milk\n", "smoker,sex\nsmoker,f\nno,m\n", "a,b\nx,y\na,b\nz,y\n"]
)
def test_names_that_also_stand_below_can_be_a_header(text):
    assert parse(text).names == tuple(text.partition("\n")[0].split(","))


def test_a_row_of_totals_stays_one_once_its_column_is_filled_or_if_it_is_empty():
    rows = "c,x\n" + "a,2\n" * 8 + "a,\n"
    assert len(parse(filled(rows + "Total,16\n"))) == len(parse(rows + "Total,\n")) == 9

from datetime import UTC, datetime

import pytest

from tests.io.csv_support import columns, filled, in_one_column, parse, written
from weka_impute.errors import ImputeError
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.io.files import write
from weka_impute.table import Kind


def values(*cells, **options):
    return columns(parse(in_one_column(*cells), **options))["x"]


def moment(*parts):
    return datetime(*parts, tzinfo=UTC).timestamp() * 1000


def test_types_are_inferred_and_marked_as_such():
    text = "n,x,d,c,t\n1,1.5,2024-01-31,a,it rained all day long\n2.0,2,2024-02-01,a,the sun came out again\n"
    attributes = parse(text).attributes
    assert [a.kind for a in attributes] == ["numeric", "numeric", "date", "nominal", "string"]
    assert [a.integer for a in attributes[:2]] == [True, False]
    assert all(a.inferred for a in attributes)


def test_named_types_overrule_inference():
    table = parse(
        "a,b,c,d\n1,007,20240131,x\n", types={"a": "nominal", "b": "numeric", "c": "date", "d": "string"}
    )
    assert columns(table) == {"a": ["1"], "b": [7], "c": [moment(2024, 1, 31)], "d": ["x"]}
    assert not any(a.inferred or a.integer for a in table.attributes)


@pytest.mark.parametrize(
    ("wanted", "message"),
    [
        ("x=integer", "not whole"),
        ("x=date", "not a date"),
        ("x=real", "TYPE is one of"),
        ("y=date", "no column"),
    ],
)
def test_a_type_that_does_not_suit_is_refused(wanted, message):
    with pytest.raises(ImputeError, match=message):
        values("1.5", types=[wanted])


@pytest.mark.parametrize(
    ("cells", "numbers", "fill"),
    [
        (["1,5", "2"], [1.5, 2], "1,75"),
        (["1.50", "2.50", "0.50"], [1.5, 2.5, 0.5], "1.50"),
        (["1.0", "4.0", "2.0"], [1, 4, 2], "2.0"),
        (["1,234.5", "2,000"], [1234.5, 2000], "1,617.25"),
        (["1.234,5", "2.000"], [1234.5, 2000], "1.617,25"),
        (["1\u00a0234,5", "2\u00a0000"], [1234.5, 2000], "1\u00a0617,25"),
        (["1'000'000", "3'000'000"], [1e6, 3e6], "2'000'000"),
        (["10%", "12.5%"], [10, 12.5], "11.25%"),
        (["$5.00", "-$8.50"], [5, -8.5], "-$1.75"),
        (["5,50 €", "6,50 €"], [5.5, 6.5], "6,00 €"),
        (["12 kg", "14 kg"], [12, 14], "13 kg"),
        (["(7.5)", "\u22121", "2-", "+0.5"], [-7.5, -1, -2, 0.5], "-2.5"),
        (["1e3", "-Inf", ".5"], [1000, float("-inf"), 0.5], "500.25"),
        (["10000000000", "30000000000"], [1e10, 3e10], "20000000000"),
    ],
)
def test_numbers_are_read_as_typed_and_a_fill_is_spelled_like_them(cells, numbers, fill):
    assert values(*cells) == numbers
    assert filled(in_one_column(*cells, "")) == in_one_column(*cells, fill)


@pytest.mark.parametrize("cell", ["1.234", "1,234"])
def test_a_mark_that_could_be_either_is_asked_for(cell):
    with pytest.raises(ImputeError, match=rf"line 3, column 'x': '{cell}' may be .*--decimal-mark"):
        values("7", cell)
    assert values(cell, decimal_mark=cell[1]) == [1.234]
    assert values(cell, decimal_mark=",."[cell[1] == ","]) == [1234]


def test_another_column_or_the_separator_settles_the_mark():
    assert columns(parse("a;b\n1.234;0,5\n"))["a"] == [1234]
    assert columns(parse("a;b\n1.234;0.5\n"))["a"] == [1.234]
    assert columns(parse("a,b\n1.234,1\n"))["a"] == columns(parse("a\tb\n1.234\t1\n"))["a"] == [1.234]
    assert columns(parse('a,b\n"1,234",0.5\n'))["a"] == [1234]


def test_a_mark_that_contradicts_the_option_is_refused():
    with pytest.raises(ImputeError, match="does not suit --decimal-mark"):
        values("1.5", decimal_mark=",")


@pytest.mark.parametrize(
    "cells",
    [
        ["01234", "98765"],
        ["1234567890123456789", "1234567890123456788"],
        ["1.2.10", "1.10.12"],
        ["192.168.100.200", "172.116.254.101"],
        ["1st", "2nd"],
        ["2", "3", "5more"] * 4,
    ],
)
def test_codes_are_labels(cells):
    assert columns(parse(in_one_column(*cells, separator=",")))["x"] == cells


def test_digits_beyond_a_float_stay_in_the_file():
    cells = ["1", "9007199254740993", "0.12345678901234567890123", "0.30000000000000004"]
    table = parse(in_one_column(*cells))
    rows, texts = table.source.exact_text("x")
    assert (rows.tolist(), texts) == ([1, 2], cells[1:3])
    assert written(table).decode() == in_one_column(*cells)


@pytest.mark.parametrize("word", ["oops", "<LOD", "-", "12 kg", "3,5"])
def test_a_stray_word_among_numbers_is_named(word):
    cells = ["1.5", word, "2.25", "4"]
    with pytest.raises(ImputeError, match=r"line 3, column 'x'.*--na .*--type x=nominal"):
        values(*cells)
    assert values(*cells, na_values=[f"x={word}"]) == [1.5, None, 2.25, 4]
    assert values(*cells, types=["x=nominal"]) == cells


def test_a_column_typed_with_both_decimal_marks_is_not_taken_for_labels():
    with pytest.raises(ImputeError, match="line 3"):
        values("1.5", "2,5")


def test_many_different_words_among_measurements_are_not_labels():
    with pytest.raises(ImputeError, match="'~0' is not a number"):
        values(*(f"{n}.5" for n in range(30)), *(f"~{n}" for n in range(5)))


def test_no_break_spaces_count_as_spaces():
    assert values("a b", "a\u00a0b\u00a0", "\u00a0") == ["a b", "a b", None]


def test_a_stray_word_far_down_is_found():
    with pytest.raises(ImputeError, match="line 502"):
        values(*["1", "2"] * 250, "l")


@pytest.mark.parametrize(
    "marker", ["", "?", "NA", "N/A", "NaN", "null", "None", "#DIV/0!", ".", " NA ", '""']
)
def test_the_usual_markers_are_gaps_among_numbers(marker):
    assert filled(in_one_column("1", marker, "3")) == in_one_column("1", "2", "3")


def test_a_number_is_a_gap_only_when_named():
    text = "a,b\n-999,0\n-999.0,-999\n0,4\n"
    assert columns(parse(text))["a"] == [-999, -999, 0]
    assert columns(parse(text, na_values=[-999, "b=0"])) == {"a": [None, None, 0], "b": [None, None, 4]}
    assert filled(text, na_values={"a": -999}) == "a,b\n0,0\n0,-999\n0,4\n"


@pytest.mark.parametrize("marker", ["NA", "None"])
def test_na_among_words_is_never_guessed(marker):
    with pytest.raises(ImputeError, match=f"line 3, column 'x'.*--na {marker}.*--not-na {marker}"):
        values("DE", marker)
    assert values("DE", marker, na_values=marker) == ["DE", None]
    assert values("DE", marker, not_na=marker) == ["DE", marker]
    text = f"c,x\nred,{marker}\n{marker},1\n"
    assert columns(parse(text))["c"] == ["red", None]
    assert columns(parse(text, not_na={"c": marker})) == {"c": ["red", marker], "x": [None, 1]}


def test_words_that_only_resemble_markers_are_labels():
    assert values("Na", "none", "Nan", ".", "?", "N/A") == ["Na", "none", "Nan", ".", None, None]


def test_quotes_set_labels_apart_as_r_writes_them():
    table = parse('"c","f","x"\n"NA","1",1\nNA,"2",2\n"DE",NA,3\n')
    assert columns(table) == {"c": ["NA", None, "DE"], "f": ["1", "2", None], "x": [1, 2, 3]}


def test_quotes_around_everything_mean_nothing():
    assert filled('"a","b"\n"1","x"\n"NA",""\n"3","x"\n') == '"a","b"\n"1","x"\n"2","x"\n"3","x"\n'


def test_spellings_of_one_label_are_one_label():
    assert values("TRUE", "false", "true", "NA") == ["TRUE", "false", "TRUE", None]
    assert values("Zo\u00eb", "Zoe\u0308", "a", "A") == ["Zo\u00eb", "Zo\u00eb", "a", "A"]


@pytest.mark.parametrize(
    ("first", "last", "fill", "start"),
    [
        ("2024-01-31", "2024-02-04", "2024-02-02", (2024, 1, 31)),
        ("31/01/2024", "04/02/2024", "02/02/2024", (2024, 1, 31)),
        ("1/31/2024", "2/4/2024", "2/2/2024", (2024, 1, 31)),
        ("31.01.24", "04.02.24", "02.02.24", (2024, 1, 31)),
        ("31-Jan-24", "04-Feb-24", "02-Feb-24", (2024, 1, 31)),
        ("January 31, 2024", "February 4, 2024", "February 2, 2024", (2024, 1, 31)),
        ("1969-12-31T23:00:00", "1970-01-01T01:00:02", "1970-01-01T00:00:01", (1969, 12, 31, 23)),
        ("1/31/2024 11:00 AM", "1/31/2024 1:00 PM", "1/31/2024 12:00 PM", (2024, 1, 31, 11)),
        ("2024-01-31 10:00+02:00", "2024-01-31 12:00Z", "2024-01-31 12:00+02:00", (2024, 1, 31, 8)),
    ],
)
def test_dates_are_read_as_typed_and_a_fill_is_spelled_like_them(first, last, fill, start):
    assert values(first, last)[0] == moment(*start)
    assert filled(in_one_column(first, "", last)) == in_one_column(first, fill, last)


def test_day_and_month_are_never_guessed():
    with pytest.raises(ImputeError, match=r"line 3, column 'x': '01/02/2024'.*--date-order dmy"):
        values("05/05/2024", "01/02/2024")
    assert values("01/02/2024", date_order="dmy") == [moment(2024, 2, 1)]
    assert values("01/02/2024", date_order="mdy") == [moment(2024, 1, 2)]
    assert values("01/02/03", date_order="ymd") == [moment(2001, 2, 3)]
    assert values("2024/02/01", date_order="mdy") == [moment(2024, 2, 1)]
    assert columns(parse("a,b\n01/02/2024,13/02/2024\n"))["a"] == [moment(2024, 2, 1)]


@pytest.mark.parametrize("cell", ["2023-02-29", "soon", "31/01/2024"])
def test_a_cell_that_is_no_date_like_the_others_is_named(cell):
    with pytest.raises(ImputeError, match=f"line 3, column 'x': '{cell}' is not a date"):
        values("2023-01-01", cell, "2023-03-01")


def test_one_row_is_read_as_the_fitted_table_was():
    big = "zip,country,when,ok,x,c\n01,NA,13/02/2024,TRUE,1.5,a\n2,DE,01/02/2024,FALSE,2,a\n"
    big += big.partition("\n")[2]
    imputer = MeanModeImputer().fit(parse(big, not_na="country=NA"))
    like = [column.attribute for column in imputer.fitted_.view.columns]
    row = parse("zip,country,when,ok,x,c\n2,NA,01/02/2024,true,,NA\n", like=like)
    assert list(columns(row).values()) == [["2"], ["NA"], [moment(2024, 2, 1)], ["TRUE"], [None], [None]]
    assert written(imputer.transform(row)).endswith(b"\n2,NA,01/02/2024,true,1.75,a\n")
    empty = parse("zip,country,when,ok,x,c\n,,,,,\n", like=like)
    assert empty.attributes[2].kind is Kind.DATE
    assert written(imputer.transform(empty)).endswith(b'\n01,"NA",2024-02-07,TRUE,1.75,a\n')


def labels_beside_numbers(word, labels, count, gaps, blanks=0):
    """100 rows, with the word `count` times among the labels and `gaps` times among the numbers."""
    words = [word] * count + [labels[row % len(labels)] for row in range(100 - count)]
    numbers = [*range(100 - gaps - blanks), *[word] * gaps, *[""] * blanks]
    return "c,x\n" + "".join(f"{c},{x}\n" for c, x in zip(words, numbers, strict=True))


@pytest.mark.parametrize(
    ("word", "labels", "count"),
    [
        ("NA", ["EU", "APAC"], 1),
        ("NA", ["DE", "FR", "ZA"], 1),
        ("NA", ["AA", "AB"], 9),
        ("None", ["Minor", "Major"], 2),
        ("NA", ["a", "b"], 60),
        ("None", ["a", "b"], 10),
    ],
)
def test_a_word_that_is_like_the_labels_or_common_among_them_is_asked_about(word, labels, count):
    with pytest.raises(ImputeError, match=f"column 'c'.*--not-na {word}"):
        parse(labels_beside_numbers(word, labels, count, gaps=1))


@pytest.mark.parametrize(
    ("labels", "count", "gaps"),
    [
        (["male", "female"], 22, 1),
        (["M", "F"], 50, 20),
        (["YES", "NO"], 5, 5),
        (["WI", "MN", "TX"], 8, 7),
        (["MM", "AM"], 70, 20),
        ([f"note {letter}" for letter in "abcdefghij"], 80, 2),
        (["rare"], 99, 1),
    ],
)
def test_the_bare_na_of_r_is_a_gap_and_the_summary_says_so(labels, count, gaps):
    table = parse(labels_beside_numbers("NA", labels, count, gaps))
    assert table.attributes[0].labels == tuple(labels)
    assert "Read as gaps: 'NA'" in MeanModeImputer().fit(table).summary_.text()


@pytest.mark.parametrize(("word", "labels"), [("NA", ["EU", "APAC"]), ("None", ["Minor", "Major"])])
def test_a_common_word_like_the_labels_is_one_where_gaps_are_blank(word, labels):
    table = parse(labels_beside_numbers(word, labels, 40, gaps=1, blanks=10))
    assert (table.attributes[0].labels, table.gaps.sum(axis=0).tolist()) == ((word, *labels), [0, 11])


@pytest.mark.parametrize(
    "cells",
    [
        ["20231230", "20240101", "20240103"],
        ["20231230.0", "20240101.0", "20240103.0"],
        ["20231231230000", "20240101000001", "20240101010002"],
        ["20231231T2300", "20240101T0000", "20240101T0100"],
        ["202310", "202401", "202311", "202312", "202402", "202403", "202404"],
    ],
)
def test_dates_in_digits_alone_get_dates(cells):
    assert filled(in_one_column(cells[0], "", *cells[2:])) == in_one_column(*cells)


def test_keys_and_amounts_that_resemble_dates_stay_numbers():
    for numbers in (
        range(20240101, 20240133),
        range(20240101, 20240400),
        range(202401, 202413),
        [20240101, 35000000],
    ):
        assert values(*numbers) == list(numbers)


def test_a_code_among_dates_in_digits_is_named():
    cells = ["20230105", "99999999", "20230620", "20240301", "20240302"]
    with pytest.raises(ImputeError, match=r"line 3.*--na x=99999999"):
        values(*cells)
    assert values(*cells, na_values=[99999999])[:2] == [moment(2023, 1, 5), None]


@pytest.mark.parametrize(
    ("cells", "seconds"),
    [
        (["00:59:00", "01:00:01", "01:01:02"], 3540),
        (["9:00", "9:45", "10:30"], 32_400),
        (["58:00", "1:01:00", "1:04:00"], 3480),
        (["1:59.25", "2:00.50", "2:01.75"], 119.25),
        (["11:00 am", "12:30 pm", "2:00 pm"], 39_600),
        (["23:00", "00:15", "01:30"], 82_800),
        (["20:00:00", "30:00:00", "40:00:00"], 72_000),
        (["-0:10:00", "-0:04:00", "0:02:00"], -600),
        (["0 days 20:00:00", "1 days 02:00:00", "1 days 08:00:00"], 72_000),
    ],
)
def test_times_are_seconds_and_a_fill_is_spelled_like_them(cells, seconds):
    assert values(*cells)[0] == seconds
    assert filled(in_one_column(cells[0], "", cells[2])) == in_one_column(*cells)


@pytest.mark.parametrize(
    "cells", [["06:00", "14:00", "22:00"] * 4, ["1:10", "1:20", "1:160"], ["2:1", "0:3"]]
)
def test_shifts_ratios_and_scores_are_labels(cells):
    assert values(*cells) == cells


@pytest.mark.parametrize(
    ("name", "years"),
    [
        ("x", range(1935, 2006, 5)),
        ("x", [1945, 2005]),
        ("x", range(2020, 2056, 5)),
        ("date of birth", range(1931, 1940)),
        ("dob", range(1922, 2015, 3)),
    ],
)
def test_two_digit_years_lie_together_and_births_in_the_past(name, years):
    table = parse(f"{name}\n" + "".join(f"15/03/{year % 100:02}\n" for year in years))
    assert columns(table)[name] == [moment(year, 3, 15) for year in years]
    row = parse(f"{name}\n15/03/{years[0] % 100:02}\n", like=table.attributes)
    assert columns(row)[name] == [moment(years[0], 3, 15)]


def test_a_local_midnight_is_written_with_its_own_offset():
    winter, summer = "2024-01-05T00:00:00+01:00", "2024-07-05T00:00:00+02:00"
    table = parse(in_one_column(*[winter] * 300, summer, ""))
    cells = table.cells.copy()
    cells[-1, 1] = moment(2024, 7, 9, 22)
    assert written(table.with_cells(cells)).endswith(b";2024-07-10T00:00:00+02:00\n")


def test_a_detection_limit_is_kept_and_counts_as_its_number():
    cells = ["<0.5", "1.25", "> 9", "", "1.25"]
    assert values(*cells) == [0.5, 1.25, 9, None, 1.25]
    assert filled(in_one_column(*cells)) == in_one_column(*cells[:3], "3.00", "1.25")
    with pytest.raises(ImputeError, match="'ND' is not a number"):
        values("<0.5", "ND", *(f"{n}.5" for n in range(20)))


@pytest.mark.parametrize("cells", [["0", "1", "2", ">2"] * 3, ["<30", ">30"], ["<1.5", "1.5-3", ">3"]])
def test_bands_are_labels(cells):
    assert values(*cells) == cells


def test_a_limit_does_not_lose_its_sign_unasked(tmp_path):
    text = in_one_column("<0.5", "1.25")
    with pytest.raises(ImputeError, match=r"line 2.*--type x=numeric"):
        write(parse(text), tmp_path / "t.arff")
    write(parse(text, types=["x=numeric"]), tmp_path / "t.arff")
    assert (tmp_path / "t.arff").read_text().endswith("1,0.5\n2,1.25\n")

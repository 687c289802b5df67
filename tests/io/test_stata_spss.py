from datetime import date
from pathlib import Path

import pandas as pd
import pytest

from tests.support import column_of, table_of
from weka_impute import ImputeError, MeanModeImputer, read, write

pyreadstat = pytest.importorskip("pyreadstat")

LABELS = {"sex": {1: "male", 2: "female"}, "trust": {1: "low", 7: "high"}}
DAYS = [date(2024, 1, 1), None, date(2024, 1, 3), date(2024, 1, 5)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["sav", "dta"])
def survey(request):
    """A file, its reader, and its code for a refusal."""
    code = 99 if request.param == "sav" else "r"
    columns = {"sex": [2, code, 2, 1], "trust": [1, 4, code, 7], "day": DAYS, "town": ["a", "a", "", "b"]}
    frame, labels = (
        pd.DataFrame(columns, dtype=object),
        {n: own | {code: "refused"} for n, own in LABELS.items()},
    )
    codes = {"missing_ranges" if code == 99 else "missing_user_values": {"sex": [code], "trust": [code]}}
    writer = getattr(pyreadstat, f"write_{request.param}")
    writer(
        frame,
        name := f"t.{request.param}",
        column_labels={"sex": "Your sex"},
        variable_value_labels=labels,
        **codes,
    )
    return name, getattr(pyreadstat, f"read_{request.param}"), code


def test_labelled_columns_are_nominal_and_missing_codes_are_gaps(survey):
    table = read(survey[0])
    assert [attribute.kind for attribute in table.attributes] == ["nominal", "numeric", "date", "nominal"]
    assert (column_of(table, "sex"), column_of(table, "trust")) == (
        ["female", None, "female", "male"],
        [1, 4, None, 7],
    )


def test_a_file_keeps_its_codes_and_labels(survey):
    name, reader, code = survey
    before = reader(name, user_missing=True)[1]
    write(MeanModeImputer(ignore="trust").fit_transform(read(name)), name)
    frame, after = reader(name, user_missing=True)
    assert frame.iloc[1].tolist() == [2, 4, date(2024, 1, 3), "a"]
    assert frame.iloc[2].tolist() == [2, code, date(2024, 1, 3), "a"]
    for part in (
        "variable_value_labels",
        "column_names_to_labels",
        "missing_ranges",
        "readstat_variable_types",
    ):
        assert getattr(after, part) == getattr(before, part)


def test_a_label_that_only_the_model_knows_gets_a_new_code(survey):
    name, reader, _ = survey
    imputer = MeanModeImputer().fit(table_of(sex=["other", "other"], trust=[1, 2]))
    imputer.transform_file(name, name)
    assert reader(name, apply_value_formats=True)[0].sex.tolist() == ["female", "other", "female", "male"]


def test_pandas_reads_a_converted_table():
    Path("t.csv").write_text("c,x,when\nb,1.5,2024-01-31 10:00:00\n,,\na,2,\n")
    write(read("t.csv", empty_rows="fill"), "t.dta")
    frame = pd.read_stata("t.dta")
    assert frame.iloc[0].tolist() == ["b", 1.5, pd.Timestamp("2024-01-31 10:00")]
    assert frame.iloc[1].isna().all()


def test_a_damaged_file_is_named(survey):
    Path(survey[0]).write_bytes(Path(survey[0]).read_bytes()[:300])
    with pytest.raises(ImputeError, match="damaged"):
        read(survey[0])


def test_a_name_that_the_program_forbids_becomes_the_label_of_a_legal_one(survey):
    path, reader, _ = survey
    names = ["net pay", "net_pay", "2024", "with", "é" * 40]
    write(table_of(**{name: [1] for name in names}), path)
    metadata = reader(path)[1]
    assert metadata.column_names[:4] == ["net_pay_2", "net_pay", "v2024", "vwith"]
    assert metadata.column_labels == ["net pay", None, *names[2:]]


def test_a_stray_code_does_not_turn_labels_into_numbers():
    frame = pd.DataFrame({"region": [1, 2, 1, 2, 1, 77, None]})
    pyreadstat.write_sav(frame, "t.sav", variable_value_labels={"region": {1: "north", 2: "south"}})
    write(MeanModeImputer().fit_transform(read("t.sav")), "t.sav")
    assert pyreadstat.read_sav("t.sav")[0].region.tolist() == [1, 2, 1, 2, 1, 77, 1]


def test_statas_short_floats_have_the_digits_that_it_shows():
    pd.DataFrame({"x": [1.1, 1.1, None]}, dtype="float32").to_stata("t.dta", write_index=False)
    assert column_of(read("t.dta"), "x") == [1.1, 1.1, None]
    write(MeanModeImputer().fit_transform(read("t.dta")), "t.dta")
    assert pd.read_stata("t.dta").x.value_counts().tolist() == [3]


@pytest.mark.parametrize(("shown", "start", "end"), [("%tm", 720, "2020-05-01"), ("%tq", 240, "2021-01-01")])
def test_statas_months_and_quarters_are_dates(shown, start, end):
    frame = pd.DataFrame({"when": [start, None, start + 4]})
    pyreadstat.write_dta(frame, "t.dta", variable_format={"when": shown})
    write(table := read("t.dta"), "t.csv")
    assert Path("t.csv").read_text().split()[1::2] == ["2020-01-01", end]
    write(MeanModeImputer().fit_transform(table), "t.dta")
    assert pyreadstat.read_dta("t.dta")[0].when.tolist() == [start, start + 2, start + 4]


def test_spss_stays_weighted_by_the_same_variable_when_a_text_column_shrinks():
    frame = pd.DataFrame({"town": ["a" * 20, "b"], "x": [1, None], "w": [0.5, 2]})
    pyreadstat.write_sav(frame, "t.sav", column_labels={"x": "odd"}, missing_ranges={"x": [8, 9]})
    data = Path("t.sav").read_bytes().replace(b"a" * 20, b"a".ljust(20))
    Path("t.sav").write_bytes(data[:76] + b"\5" + data[77:])  # w's record follows three of town and one of x
    write(MeanModeImputer().fit_transform(read("t.sav")), "t.sav")
    assert Path("t.sav").read_bytes()[76] == 3

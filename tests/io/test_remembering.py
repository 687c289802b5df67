"""A saved model reads the next file as it read the one that it was fitted on."""

from pathlib import Path

import pytest

from weka_impute import ImputeError, MeanModeImputer, from_bytes, read
from weka_impute.cli.main import main

ARFF = "@relation r\n@attribute a real\n@attribute b real\n@data\n"


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def refilled(train, new, ending="csv", again=None, **options):
    Path(f"train.{ending}").write_bytes(train.encode())
    Path(f"new.{ending}").write_bytes(new.encode())
    imputer = from_bytes(MeanModeImputer().fit(read(f"train.{ending}", **options)).to_bytes())
    imputer.transform_file(f"new.{ending}", f"out.{ending}", **again or {})
    return Path(f"out.{ending}").read_text(encoding="utf-8")


@pytest.mark.parametrize(("top", "ending"), [("a,b\n", "csv"), (ARFF, "arff")])
def test_gap_markers_are_remembered_until_they_are_revoked(top, ending):
    files = top + "1,1\n-999,2\n3,3\n", top + "-999,-999\n"
    assert refilled(*files, ending, na_values=["a=-999"]) == top + "2,-999\n"
    assert refilled(*files, ending, {"not_na": [-999]}, na_values=[-999]) == files[1]


def test_the_decimal_mark_is_remembered_and_a_files_own_comes_first():
    train = "a;b\n1.000;1\n2.001;2\n"
    assert refilled(train, "a;b\n1.234;1\n;2\n", decimal_mark=",") == "a;b\n1.234;1\n1.500;2\n"
    assert refilled("a;b\n1,5;1\n2;2\n", "a;b\n;2\n") == "a;b\n1,75;2\n"
    assert refilled("a;b\n1,5;1\n2;2\n", "a;b\n;2\n0.5;2\n") == "a;b\n1.75;2\n0.5;2\n"
    with pytest.raises(ImputeError, match="--decimal-mark"):
        refilled("a;b\n1,5;1\n2;2\n", "a,b\n1.234,2\n")


def test_a_column_of_gaps_is_filled_in_the_fitted_unit():
    assert (
        refilled("w,t,x\n10 kg,1:00:00,1\n20 kg,2:00:00,2\n", "w,t,x\n,,2\n") == "w,t,x\n15 kg,01:30:00,2\n"
    )


def test_another_unit_is_refused():
    with pytest.raises(ImputeError, match="'w' is in lb here but was in kg"):
        refilled("w,x\n10 kg,1\n20 kg,2\n", "w,x\n44 lb,2\n,2\n")
    with pytest.raises(ImputeError, match="lb"):
        MeanModeImputer().fit(read("train.csv")).transform(read("new.csv"))


@pytest.mark.parametrize(("method", "holds_rows"), [("knn", True), ("mean-mode", False)])
def test_saving_says_whether_the_model_holds_rows(capsys, method, holds_rows):
    Path("t.csv").write_text("a,b\n1,2\n2,\n3,5\n")
    assert main(["impute", "t.csv", "--method", method, "--save", "m"]) == 0
    assert ("m holds rows of the table" in capsys.readouterr().err) == holds_rows


def test_an_unusual_order_of_dates_is_remembered():
    train = "d,x\n24/01/02,1\n24/01/04,2\n"
    assert refilled(train, "d,x\n24/01/05,1\n,2\n", date_order="ymd") == "d,x\n24/01/05,1\n24/01/03,2\n"

import csv
import json

import pytest

from tests.support import SAMPLES, needs_rotation_forest
from weka_impute.cli.main import main


def study(name, folder, *words):
    return main(["study", name, "--data", str(SAMPLES), "-o", str(folder), "--jobs", "1", *words])


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


@needs_rotation_forest
def test_the_irssi_study_writes_its_tables_and_plots(tmp_path, capsys):
    subset = ["--quick", "--sets", "iris, vote", "--methods", "mean-mode,lls", "--folds", "1"]
    assert study("irssi", tmp_path, *subset) == 0
    assert "Wins (Table II)" in capsys.readouterr().out
    cells = rows_of(tmp_path / "accuracy.csv")
    assert len(cells) == 2 * 2 * 2
    assert all(float(cell["accuracy"]) > 75 for cell in cells)
    assert cells[0]["paper"] == "94.667"
    curve = [row for row in rows_of(tmp_path / "artificial.csv") if row["percent outliers"] == "0"]
    errors = [float(row["mean-mode"]) for row in curve]
    assert len(errors) == 5
    assert errors == sorted(errors)
    for plot in ("agreement", "ranks-ours", "artificial", "clusters"):
        assert (tmp_path / f"{plot}.svg").read_text().startswith("<svg")


def test_the_mlp_study_writes_its_tables(tmp_path):
    assert study("mlp", tmp_path, "--quick", "--sets", "iris,monk1", "--repeats", "1") == 0
    monotone = rows_of(tmp_path / "gcd.csv")[1]
    assert (monotone["protocol"], monotone["paper mean-mode"]) == ("monotone", "98.3")
    assert float(monotone["mean-mode"]) == 0
    assert float(monotone["mlp"]) > 40
    assert [row["name"] for row in rows_of(tmp_path / "svm.csv")] == ["iris"]
    assert all(float(row["imputed"]) < float(row["original"]) for row in rows_of(tmp_path / "knn.csv"))
    sizes = [row for row in rows_of(tmp_path / "selected.csv") if row["setting"] == "hidden"]
    assert [float(row["percent"]) for row in sizes] == [100, 0, 100, 0]


def test_tables_of_an_earlier_run_do_not_stay_among_new_ones(tmp_path, capsys):
    subset = ["--parts", "monotone", "--sets", "buhl1", "--methods", "mean-mode", "--repeats", "1"]
    study("mlp", tmp_path, *subset)
    (tmp_path / "mine.csv").touch()
    assert (tmp_path / "gcd.csv").exists()
    assert study("mlp", tmp_path, *subset, "--seed", "1", "--minutes", "0") == 0
    assert "0 of 1 task finished" in capsys.readouterr().out
    assert {path.name for path in tmp_path.iterdir()} == {"mine.csv", "records", "study.json"}
    assert json.loads((tmp_path / "study.json").read_text())["options"]["random_state"] == 1


def test_failed_tasks_give_an_error_after_the_tables(tmp_path, capsys):
    subset = ["--parts", "accuracy", "--sets", "iris", "--methods", "mean-mode", "--percents", "30"]
    assert study("irssi", tmp_path, *subset, "--folds", "2", "--classifier", "M5P") == 1
    assert "2 tasks failed. The first was mean-mode on iris: M5P" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ([], "name the study first: irssi or mlp"),
        (["knn"], "must be one of irssi, mlp"),
        (["irssi", "--sets", "irs"], "no data set 'irs': choose among anneal"),
        (["mlp", "--methods", "ann"], "no method 'ann'"),
        (["irssi", "--percents", "0.3"], "a whole number from 0 to 99"),
        (["irssi", "--starts", "3"], "--starts goes with study mlp"),
        (["mlp", "--parts", "svm", "--sets", "sonar"], "leave nothing to run"),
    ],
)
def test_a_slip_gets_one_message(words, message, capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["study", *words]) == 1
    assert message in capsys.readouterr().err
    assert not list(tmp_path.iterdir())

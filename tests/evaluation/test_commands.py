import csv
import json
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import SAMPLES
from weka_impute.cli.main import main

IRIS = str(SAMPLES / "iris.arff")


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("scores.csv").write_text("set,a,=b(),c\nv,9,7,1\nw,8,9,2\nx,9,8,3\ny,7,6,2\nz,9,8,1\n")

    def run(*words, status=0):
        found = main(words)
        out, err = capsys.readouterr()
        assert found == status, err
        return err if status else out

    return run


def test_describe_prints_text_csv_or_json_and_writes_a_report(run):
    labor = str(SAMPLES / "labor.arff")
    assert "326 gaps" in run("describe", labor, "--report", "page.html")
    assert "Gaps of labor.arff" in Path("page.html").read_text("utf-8")
    assert len(run("describe", labor, "--format", "csv").splitlines()) == 1 + 17
    assert "duration <= 1" in run("describe", labor, "--format", "tsv", "--table", "values").split("\t")
    assert run("describe", labor, "-o", "out.json") == ""
    assert json.loads(Path("out.json").read_text())["complete_rows"] == 1


def test_score_takes_the_three_tables_in_any_formats(run):
    run("inject", IRIS, "-o", "holed.csv")
    run("impute", "holed.csv", "-o", "filled.parquet", "--method", "mean-mode")
    found = json.loads(run("score", IRIS, "holed.csv", "filled.parquet", "--format", "json"))
    assert (found["cells"], found["changed_cells"]) == (180, 0)
    assert found["relative_error"] == pytest.approx(1)


def test_compare_takes_methods_with_options_and_writes_a_report(run):
    words = "--method", "em,null", "--method", "knn --n-neighbors 3", "--repeats", "2", "--classifier", "none"
    rows = list(
        csv.DictReader(run("compare", IRIS, *words, "--format", "csv", "--report", "c.html").splitlines())
    )
    assert [row["method"] for row in rows] == ["em", "knn --n-neighbors 3"]
    assert "Failed: null" in Path("c.html").read_text("utf-8")


def test_compare_ends_when_a_task_was_the_first_to_need_java():
    command = [sys.executable, "-m", "weka_impute", "compare", IRIS, "--class", "none", "--columns", "1"]
    command += ["--method", "irmi -num-epochs 1", "--repeats", "1"]
    assert "Best: irmi" in subprocess.run(command, capture_output=True, text=True, timeout=120).stdout


def test_rank_prints_five_decimals_and_draws_the_diagram(run):
    assert "21.00000" in run("rank", "scores.csv", "--plot", "ranks.svg")
    assert "critical difference 1.48" in Path("ranks.svg").read_text("utf-8")
    assert "Best mean rank: c." in run("rank", "scores.csv", "--lower-is-better")
    assert "2 methods" in run("rank", "scores.csv", "--ignore", "c")


def test_a_name_stays_text_in_a_spreadsheet_and_exact_in_json(run):
    rows = list(csv.reader(run("rank", "scores.csv", "--format", "csv").splitlines()))
    assert [row[0] for row in rows] == ["method", "a", "'=b()", "c"]
    assert json.loads(run("rank", "scores.csv", "--format", "json"))["methods"][1]["name"] == "=b()"


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["describe", "scores.csv", "-o", "scores.csv"], "named for two different things"),
        (["describe", "scores.csv", "--report", "scores.csv"], "named for two different things"),
        (["describe", "scores.csv", "-o", "page.html"], "use --report"),
        (["describe", "scores.csv", "--report", "nowhere/page.html"], "there is no folder"),
        (["rank", "scores.csv", "--plot", "ranks.png"], "end its name in .svg"),
        (["rank", "scores.csv", "--format", "json", "--table", "tests"], "JSON holds all tables"),
        (["score", "-", "-", "scores.csv"], "only one table"),
        (["compare", IRIS, "--method", "knn", "--n-neighbors", "3"], '--method "knn --n-neighbors 3"'),
        (["compare", "scores.csv", "--method", "null"], "every method failed"),
    ],
)
def test_a_mistake_gets_one_message_and_changes_no_file(run, words, message):
    before = Path("scores.csv").read_text()
    assert message in run(*words, status=1)
    assert [path.read_text() for path in Path().iterdir()] == [before]

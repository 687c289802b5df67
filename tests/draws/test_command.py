from pathlib import Path

import pandas as pd
import pytest

from weka_impute.cli.impute import run
from weka_impute.errors import ImputeError

ROWS = [f"{'' if k % 4 == 0 else k * 7 % 31};{k},5;00{k % 3}" for k in range(40)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("in.csv").write_text("\n".join(["x;y;code", *ROWS, ""]))


def impute(words):
    run(words.split())


def files():
    return sorted(path.name for path in Path().iterdir())


def test_draws_go_to_numbered_files_in_the_dialect_of_the_input(capsys):
    impute("in.csv --draws 3 -o out.csv")
    assert files() == ["in.csv", "out-1.csv", "out-2.csv", "out-3.csv"]
    texts = {Path(name).read_text() for name in files()[1:]}
    assert len(texts) == 3
    for text in texts:
        for before, after in zip(ROWS, text.splitlines()[1:], strict=True):
            assert after.endswith(before)
            assert after.partition(";")[0].isdigit()
    assert "Wrote out-1.csv, out-2.csv, out-3.csv." in capsys.readouterr().err


def test_one_draw_goes_to_the_output_itself(capsys):
    impute("in.csv --draws 2 -o out.csv")
    impute("in.csv --draws 1")
    assert capsys.readouterr().out == Path("out-1.csv").read_text()


def test_a_saved_model_gives_the_same_draws():
    impute("in.csv --draws 2 --seed 4 -o plain.csv")
    impute("in.csv --draws 2 --seed 4 -o saving.csv --save m.model")
    impute("in.csv --draws 2 -o loaded.csv --model m.model")
    assert len({Path(f"{name}-2.csv").read_text() for name in ("plain", "saving", "loaded")}) == 1


def test_files_left_by_a_longer_run_are_named_and_kept(capsys):
    impute("in.csv --draws 3 -o out.csv -q")
    impute("in.csv --draws 2 -o out.csv -q")
    assert capsys.readouterr().err == "Not from this run, so keep out of the pooling: out-3.csv.\n"
    assert "out-3.csv" in files()


def test_the_summary_names_the_model_of_each_column(capsys):
    impute("in.csv --draws 2 -o out.csv --column-model x=pmm")
    assert "Models:\n  x: pmm\n" in capsys.readouterr().err


def test_the_stacked_table_holds_the_input_and_the_same_draws():
    impute("in.csv --draws 2 -o out.csv")
    impute("in.csv --draws 2 -o long.csv --stacked")
    long = pd.read_csv("long.csv", dtype={"code": str})
    assert list(long) == [".imp", ".id", "x", "y", "code"]
    assert long[".id"].tolist() == [*range(1, 41)] * 3
    for number, name in enumerate(["in.csv", "out-1.csv", "out-2.csv"]):
        expected = pd.read_csv(name, sep=";", decimal=",", dtype={"code": str})
        part = long[long[".imp"] == number].iloc[:, 2:].reset_index(drop=True)
        pd.testing.assert_frame_equal(part, expected, check_dtype=False)


def test_stacking_keeps_digits_that_a_float_cannot_hold():
    Path("in.csv").write_text("id,x\n" + "".join(f"{2**60 + k},{k % 7 or ''}\n" for k in range(20)))
    impute("in.csv --draws 2 -o long.csv --stacked")
    assert pd.read_csv("long.csv")["id"].tolist() == [2**60 + k for k in range(20)] * 3


def test_options_of_draws_go_with_a_saved_model_which_never_holds_them():
    impute("in.csv --draws 1 -o first.csv --save m.model --analysis y~x")
    impute("in.csv --draws 1 -o again.csv --model m.model --analysis y~x")
    impute("in.csv --draws 1 -o plain.csv --model m.model")
    assert Path("first.csv").read_text() == Path("again.csv").read_text() != Path("plain.csv").read_text()


def test_the_report_shows_models_traces_and_drawn_values():
    Path("in.csv").write_text(Path("in.csv").read_text().replace("x;", "<b>x;"))
    impute("in.csv --draws 2 -o out.csv --report page.html")
    page = Path("page.html").read_text()
    assert all(f"<h2>{title}</h2>" in page for title in ("Models", "Traces", "Observed and drawn values"))
    assert "R-hat" in page
    assert page.count("<svg") == 2
    assert page.count("&lt;b&gt;x") >= 3


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("in.csv --draws 3", "standard output takes one"),
        ("in.csv --draws 0 -o out.csv", "at least 1"),
        ("in.csv --draws 3 -o .", "give the name of a file"),
        ("in.csv --draws 3 -o out.csv --method knn", "goes with the method auto"),
        ("in.csv --draws 3 -o out.csv --save out-2.csv", "two different things"),
        ("in.csv --draws 3 -o in.csv --stacked", "two different things"),
        ("in.csv -o out.csv --analysis y~x", "--analysis goes with --draws"),
        ("in.csv -o out.csv --stacked", "--stacked goes with --draws"),
        ("in.csv --draws 3 -o out.csv --delta x", "delta takes COLUMN=VALUE"),
        ("in.csv --draws 3 -o out.csv --analysis y~z", "no column 'z'"),
        ("out-1.csv --draws 3 -o out.csv", "two different things"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_written(words, message):
    with pytest.raises(ImputeError, match=message):
        impute(words)
    assert files() == ["in.csv"]

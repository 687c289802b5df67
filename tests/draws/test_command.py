from pathlib import Path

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


def test_the_summary_says_that_the_class_did_not_inform_the_draws(capsys):
    impute("in.csv --draws 2 -o out.csv --class y")
    assert "relates 'y' to other columns, draw with --class none" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("in.csv --draws 3", "standard output takes one"),
        ("in.csv --draws 0 -o out.csv", "at least 1"),
        ("in.csv --draws 3 -o .", "give the name of a file"),
        ("in.csv --draws 3 -o out.csv --method knn", "goes with the method auto"),
        ("in.csv --draws 3 -o out.csv --save out-2.csv", "two different things"),
        ("out-1.csv --draws 3 -o out.csv", "two different things"),
    ],
)
def test_what_cannot_be_done_is_refused_before_anything_is_written(words, message):
    with pytest.raises(ImputeError, match=message):
        impute(words)
    assert files() == ["in.csv"]

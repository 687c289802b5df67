import os
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest

from tests.support import SAMPLES, column_of
from weka_impute import read
from weka_impute.cli.main import COMMANDS, main
from weka_impute.imputers import methods

LABOR = str(SAMPLES / "labor.arff")
COMMAND = [sys.executable, "-m", "weka_impute"]
MEANS = ["--method", "mean-mode"]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_impute_fills_a_file_and_says_what_it_did(capsys):
    assert main(["impute", LABOR, "-o", "out.arff"]) == 0
    printed = capsys.readouterr()
    assert not read("out.arff").gaps.any()
    assert printed.out == ""
    assert "Filled 326 gaps in 16 columns of 57 rows (auto" in printed.err
    assert "The class is 'class'" in printed.err
    assert "mean/mode" in printed.err


def test_a_pipe_carries_the_data_alone():
    words = ["impute", "-", "--method", "irssi", "--epochs", "1", "--rounds", "1", "-q"]
    done = subprocess.run(
        [*COMMAND, *words], input=(SAMPLES / "labor.arff").read_bytes(), capture_output=True
    )
    assert (done.returncode, done.stderr) == (0, b"")
    with open("out.arff", "wb") as stream:  # noqa: PTH123
        stream.write(done.stdout)
    assert read("out.arff").cells.shape == (57, 17)
    assert not read("out.arff").gaps.any()


def test_decimal_rounds_only_the_fills(tmp_path):
    (tmp_path / "in.csv").write_text("x,y\n0.12345,1\n0.2,2\n,3\n")
    main(["impute", "in.csv", "-o", "out.csv", "-decimal", "2", *MEANS])
    assert (tmp_path / "out.csv").read_text() == "x,y\n0.12345,1\n0.2,2\n0.16,3\n"


def test_a_saved_model_fills_another_file(tmp_path):
    (tmp_path / "fit.csv").write_text("x,code\n1,01\n3,01\n5,B\n")
    (tmp_path / "new.csv").write_text("code,x\n,\n")
    main(["impute", "fit.csv", "-o", "out.csv", "--save", "m.model", *MEANS])
    assert main(["impute", "new.csv", "-o", "out.csv", "--model", "m.model"]) == 0
    assert (tmp_path / "out.csv").read_text() == "code,x\n01,3\n"


@pytest.mark.filterwarnings("ignore::weka_impute.errors.NotApplicableWarning")
def test_a_report_and_the_confidence_are_written_on_request(tmp_path):
    assert main(["impute", LABOR, "-o", "out.arff", "--report", "r.html", "--confidence", "c.csv"]) == 0
    chances = read("c.csv", empty_rows="fill").cells
    table = read(LABOR)
    doubted = np.isin(table.names, list(methods()["auto"]().fit(table).summary_.training.inapplicable))
    np.testing.assert_array_equal(~np.isnan(chances[:, ~doubted]), table.gaps[:, ~doubted])
    assert np.isnan(chances[~table.gaps]).all()
    assert 0 <= np.nanmin(chances) < np.nanmax(chances) <= 1
    assert "wage-increase-first-year" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_the_results_of_a_selection_are_written_on_request():
    words = ["impute", LABOR, "-o", "out.arff", "--method", "mlp", "--select", "--selection", "s.csv"]
    assert main([*words, "--rule", "rprop", "--hidden", "2", "--folds", "2", "--starts", "1"]) == 0
    assert {"rule", "hidden", "epochs", "gcd"} <= set(read("s.csv").names)
    assert len(read("s.csv")) == 17


def test_inject_hides_the_stated_share(capsys):
    assert (
        main(
            ["inject", str(SAMPLES / "iris.arff"), "-o", "out.arff", "--ratio", "0.25", "--mechanism", "mar"]
        )
        == 0
    )
    assert read("out.arff").gaps.sum() == 150
    assert "Made 150 gaps" in capsys.readouterr().err


def test_inject_turns_codes_into_gaps(tmp_path):
    (tmp_path / "in.csv").write_text("x,y\n-999,1\n2,-1\n")
    assert main(["inject", "in.csv", "-o", "out.arff", "--values", "-999 -1"]) == 0
    assert read("out.arff").gaps.tolist() == [[True, False], [False, True]]


def test_filter_learns_from_the_first_batch_and_has_no_class_unless_told(tmp_path):
    header = "@relation r\n@attribute x numeric\n@attribute y numeric\n@data\n"
    (tmp_path / "a.arff").write_text(header + "1,2\n3,4\n")
    (tmp_path / "b.arff").write_text(header + "?,?\n9,9\n")
    words = (
        "filter MissingValuesImputation -algorithm MeansAndModes -b -i a.arff -o c.arff -r b.arff -s d.arff"
    )
    assert main(words.split()) == 0
    assert read("d.arff").cells.tolist() == [[2, 3], [9, 9]]
    assert read("d.arff").relation.startswith("r-weka.filters.unsupervised.attribute.MissingValuesImputation")
    assert main([*words.split(), "-c", "last"]) == 0
    assert column_of(read("d.arff"), "y") == [None, 9]


def test_filter_gives_the_header_alone_for_no_rows(tmp_path):
    (tmp_path / "a.arff").write_text("@relation r\n@attribute x numeric\n@attribute y {a,b}\n@data\n")
    for scheme in ("IRSSI", "IRSSI -as-original", "SimpleNearestNeighbor -as-original"):
        assert (
            main(["filter", "MissingValuesImputation", "-algorithm", scheme, "-i", "a.arff", "-o", "b.arff"])
            == 0
        )
        assert read("b.arff").cells.shape == (0, 2)


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("imput in.arff", "no command 'imput'"),
        ("impute absent.arff", "absent.arff: there is no such file"),
        ("impute in.arff --method forest", "--method must be one of auto,"),
        ("impute in.arff --as-original", "--as-original goes with --method irmi or irssi"),
        ("impute in.arff --method irssi --epochs -1", "--epochs: it must be a whole number of at least 0"),
        ("impute in.arff --colour red", "--colour is not understood"),
        ("impute in.arff --class clas", "did you mean 'class'"),
        ("impute in.arff --save in.arff", "in.arff is named for two different things"),
        ("impute in.arff --save nowhere/m.model", "there is no folder nowhere"),
        ("impute in.arff --model m.model --seed 3", "--seed was settled when the model was fitted"),
        ("impute in.arff --method knn --confidence c.csv", "--confidence goes with the method auto"),
        ("impute in.arff --report in.arff", "in.arff is named for two different things"),
        ("inject in.arff --ratio 30", "--ratio: it must be a number from 0 to 1"),
        ("filter ReplaceMissingValues -i in.arff", "no filter 'ReplaceMissingValues'"),
        ("filter MissingValuesImputation -i in.arff -b", "needs -b, -r IN2 and -s OUT2"),
        ("filter MissingValuesImputation -i in.arff -b -r absent.arff -s b.arff", "no such file"),
    ],
)
def test_a_mistake_gets_one_line_and_harms_no_file(words, message, tmp_path, capsys):
    shutil.copy(LABOR, "in.arff")
    (tmp_path / "out.arff").write_text("old")
    assert main([*words.split(), "-o", "out.arff"]) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert (tmp_path / "out.arff").read_text() == "old"
    assert sorted(os.listdir()) == ["in.arff", "out.arff"]  # noqa: PTH208


@pytest.mark.parametrize(
    "words", [[name] for name in COMMANDS] + [["impute", "--method", m] for m in methods()]
)
def test_every_command_and_method_has_help(words, capsys):
    with pytest.raises(SystemExit) as exited:
        main([*words, "--help"])
    assert exited.value.code == 0
    assert f"usage: weka-impute {words[0]}" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "absent"), [(["--help"], "numpy"), (["impute", "--help"], "scipy numba pandas jpype")]
)
def test_help_loads_nothing_heavy(words, absent):
    imports = subprocess.run(
        [sys.executable, "-X", "importtime", *COMMAND[1:], *words], capture_output=True, text=True
    )
    loaded = {line.rpartition("|")[2].strip() for line in imports.stderr.splitlines()}
    assert "weka_impute" in loaded
    assert not loaded & set(absent.split())


def test_a_terminal_shows_a_bar_and_ctrl_c_stops_wekas_learners(tmp_path):
    termios = pytest.importorskip("termios")
    screen, terminal = os.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    endless = [
        "--method",
        "irssi",
        "--nominal-classifier",
        "weka.classifiers.functions.MultilayerPerceptron -N 9999999",
    ]
    # A test run in the background would pass on that it ignores Ctrl-C.
    script = "import runpy, signal; signal.signal(signal.SIGINT, signal.default_int_handler); "
    script += "runpy.run_module('weka_impute', run_name='__main__')"
    words = ["impute", str(SAMPLES / "vote.arff"), "-o", "out.arff", *endless]
    running = subprocess.Popen([sys.executable, "-c", script, *words], stderr=terminal)
    os.close(terminal)  # so that reading fails, rather than waits, if the command dies
    try:
        shown = b""
        while b"epoch 1:   0%" not in shown:
            shown += os.read(screen, 1000)
        with pytest.raises(subprocess.TimeoutExpired):
            running.wait(1.5)
        running.send_signal(signal.SIGINT)
        assert running.wait(60) == -signal.SIGINT
    finally:
        running.kill()
    rest = os.read(screen, 10000)
    assert b"interrupted" in rest
    assert b"Traceback" not in rest
    assert not list(tmp_path.iterdir())


def test_the_output_may_be_the_input():
    shutil.copy(LABOR, "in.arff")
    assert main(["impute", "in.arff", "-o", "in.arff", *MEANS]) == 0
    before, after = read(LABOR), read("in.arff")
    np.testing.assert_array_equal(after.cells[~before.gaps], before.cells[~before.gaps])
    assert not after.gaps.any()

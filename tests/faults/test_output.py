"""Whatever goes wrong, a file holds its old content or all of the new, and the user gets one line."""

import os
import signal
from pathlib import Path

import pytest

from tests.faults.processes import COMMAND, messages, python, run
from weka_impute.cli.main import main
from weka_impute.io import atomic

resource = pytest.importorskip("resource", reason="these faults are made with POSIX limits and signals")

ROWS = "x,y\n" + "1,\n3,4\n" * 500
FILLED = ROWS.replace("1,\n", "1,4\n")
IMPUTE = ["impute", "in.csv", "--method", "mean-mode"]
FILTER = "filter MissingValuesImputation -algorithm MeansAndModes"
NAMED_DRAFTS = "import os; del os.O_TMPFILE"  # as on macOS and network drives


@pytest.fixture(autouse=True)
def input_file(in_scratch_folder):
    Path("in.csv").write_text(ROWS)


def files():
    return {path.name: path.read_text() for path in Path().iterdir()}


def limit_file_size():
    resource.setrlimit(resource.RLIMIT_FSIZE, (30, 30))


@pytest.mark.parametrize(
    ("cause", "setup", "said"),
    [
        (signal.SIGKILL, "", []),
        (signal.SIGTERM, "", ["weka-impute: terminated"]),
        (signal.SIGTERM, NAMED_DRAFTS, ["weka-impute: terminated"]),
        (signal.SIGINT, NAMED_DRAFTS, ["weka-impute: interrupted"]),
    ],
)
def test_a_signal_amid_the_writing_leaves_the_old_file_and_no_other(cause, setup, said):
    done = python(f"""{setup}
import os, signal
from weka_impute.cli.main import main
signal.signal(signal.SIGINT, signal.default_int_handler)
os.fsync = lambda _: signal.raise_signal({int(cause)})
main({[*IMPUTE, "-o", "in.csv"]})
""")
    assert (done.returncode, messages(done)) == (-cause, said)
    assert files() == {"in.csv": ROWS}


@pytest.mark.parametrize(
    "outputs", ["-o in.csv", "-o out.arff.gz", "-o out.parquet", "--save m.model -o /dev/null"]
)
def test_a_full_disk_gives_one_line_and_no_part_of_a_file(outputs):
    done = run([*COMMAND, *IMPUTE, *outputs.split()], preexec_fn=limit_file_size)
    assert messages(done) == [f"weka-impute: error: cannot write {outputs.split()[1]}: File too large"]
    assert (done.returncode, files()) == (1, {"in.csv": ROWS})


@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_full_disk_behind_standard_output_is_never_a_success(unbuffered):
    with Path("out.csv").open("w") as stream:
        done = run(
            [*COMMAND, *IMPUTE], {"PYTHONUNBUFFERED": unbuffered}, stdout=stream, preexec_fn=limit_file_size
        )
    assert messages(done) == ["weka-impute: error: cannot write to standard output: File too large"]
    assert done.returncode == 1


@pytest.mark.parametrize("words", [IMPUTE, ["--help"]])
def test_a_closed_pipe_ends_the_command_in_silence(words):
    reader, writer = os.pipe()
    os.close(reader)
    done = run([*COMMAND, *words], {"PYTHONUNBUFFERED": ""}, stdout=writer)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, "")


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_the_data_come_out_alone_and_whole_if_no_message_can(redirection):
    done = run(["sh", "-c", f'"$@" {redirection}', "sh", *COMMAND, *IMPUTE], {"PYTHONUNBUFFERED": ""})
    assert (done.returncode, done.stdout) == (0, FILLED)


@pytest.mark.parametrize("nameless", [True, False])
@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_the_output_may_be_a_link_to_the_input(link, nameless, monkeypatch):
    if not nameless:
        monkeypatch.delattr(os, "O_TMPFILE")
    link("in.csv", "out.csv")
    Path("in.csv").chmod(0o640)
    assert main([*IMPUTE, "-o", "out.csv"]) == 0
    assert files() == {"in.csv": FILLED if link is os.symlink else ROWS, "out.csv": FILLED}
    assert Path("out.csv").stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (f"{FILTER} -b -i in.csv -o two.csv -r two.csv -s out.csv", "two.csv is named for two"),
        (f"{FILTER} -b -i in.csv -o out.csv -r two.csv -s soft.csv", "soft.csv is named for two"),
        (f"{FILTER} -b -i in.csv -o out.csv -r two.csv -s hard.csv", "hard.csv is named for two"),
        ("inject in.csv -o in.csv", "values would be lost"),
        ("impute in.csv -o out.csv --save hard.csv", "hard.csv is named for two"),
        ("filter MissingValuesInjection -i in.csv -o soft.csv", "values would be lost"),
        (f"{FILTER} -b -i in.csv -o out.csv -r two.csv -s .", "it is a folder"),
    ],
)
def test_an_output_that_would_cost_an_input_is_refused_before_anything_is_written(words, message, capsys):
    Path("two.csv").write_text("x,y\n7,\n")
    Path("soft.csv").symlink_to("in.csv")
    Path("hard.csv").hardlink_to("in.csv")
    before = files()
    assert main(words.split()) == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert files() == before


def test_each_batch_may_replace_its_own_input():
    Path("two.csv").write_text("x,y\n7,\n")
    assert main(f"{FILTER} -b -i in.csv -o in.csv -r two.csv -s two.csv".split()) == 0
    assert files() == {"in.csv": FILLED, "two.csv": "x,y\n7,4\n"}


@pytest.mark.parametrize("words", [" ".join(IMPUTE), FILTER])
def test_the_output_is_not_appended_to_the_input(words):
    with Path("in.csv").open() as source, Path("in.csv").open("a") as sink:
        done = run([*COMMAND, *words.split()], stdin=source, stdout=sink)
    assert "leads into the input file" in done.stderr
    assert (done.returncode, files()) == (1, {"in.csv": ROWS})


def test_a_name_that_only_looks_like_a_home_folder_is_a_name():
    with atomic.replacing("~old.csv") as stream:
        stream.write(b"x\n")
    assert files()["~old.csv"] == "x\n"

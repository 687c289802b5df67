"""Who may read an output, and what Windows does to open files and pipes."""

import io
import os
import sys
from pathlib import Path

import pytest

from weka_impute import KNNImputer, MeanModeImputer, read, write
from weka_impute.cli.main import main
from weka_impute.io import atomic, incoming

TEXT = "a,b\n" + "".join(f"{row},{row if row % 5 else ''}\n" for row in range(2000))
posix = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits")


@pytest.fixture(autouse=True)
def source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(incoming, "BLOCK_BYTES", 4096)
    old = os.umask(0o022)
    Path("in.csv").write_bytes(TEXT.encode())
    yield Path("in.csv")
    os.umask(old)


def mode(name):
    return Path(name).stat().st_mode & 0o777


@posix
@pytest.mark.parametrize("nameless", [True, False])
@pytest.mark.parametrize(
    ("own", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o644), (0o666, 0o644)]
)
def test_no_output_is_more_widely_readable_than_its_input(source, monkeypatch, nameless, own, expected):
    if not nameless:
        monkeypatch.setattr(atomic, "_open_nameless", lambda folder: None)
    source.chmod(own)
    Path("old.csv").touch(0o644)
    outputs = ["-o", "old.csv", "--report", "page.html", "--save", "model"]
    assert main(["impute", "in.csv", "--method", "mean-mode", *outputs]) == 0
    imputer = MeanModeImputer().fit(read(source))
    write(imputer.transform(read(source)), "written.arff")
    imputer.transform_file(source, "streamed.csv")
    imputer.transform_file(source, "converted.parquet")
    assert {mode(path) for path in Path().iterdir() if path != source} == {expected}


def test_another_group_gets_no_access_to_the_output_of_a_groups_file():
    status = os.stat_result((0o100640, 0, 0, 1, 1000, 50, 0, 0, 0, 0))
    assert [0o664 & atomic._allowed([status], False, group) for group in (50, 51)] == [0o660, 0o600]


def test_the_input_is_closed_before_it_is_replaced(source, monkeypatch):
    imputer, opened, plain_open, plain_replace = (
        MeanModeImputer().fit(read(source)),
        [],
        Path.open,
        Path.replace,
    )
    monkeypatch.setattr(Path, "open", lambda *given: opened.append(plain_open(*given)) or opened[-1])

    def replace(draft, target):
        assert [stream.closed for stream in opened] == [True]
        plain_replace(draft, target)

    monkeypatch.setattr(Path, "replace", replace)
    imputer.transform_file(source, source)
    assert not read(source).gaps.any()


def test_an_output_that_is_open_elsewhere_fails_before_the_fit(monkeypatch, capsys):
    def refuse(*_):
        raise PermissionError

    Path("out.csv").touch()
    monkeypatch.setattr(Path, "replace", refuse)
    monkeypatch.setattr(MeanModeImputer, "fit", None)
    assert main(["impute", "in.csv", "-o", "out.csv", "--method", "mean-mode"]) == 1
    assert "out.csv: another program has it open" in capsys.readouterr().err


class WindowsPipe(io.BytesIO):
    """It says that it is seekable, and ignores `seek`."""

    def seek(self, *_):
        return 0


def test_a_pipe_that_claims_to_seek_loses_no_row(source, monkeypatch):
    imputer = MeanModeImputer().fit(read(source))
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(WindowsPipe(TEXT.encode())))
    assert imputer.transform_file("-", "out.csv").rows == len(read("out.csv")) == 2000


@posix
def test_a_model_that_holds_rows_is_its_owners_alone(source):
    Path("rows").touch(0o644)
    KNNImputer().fit(read(source)).save("rows")
    MeanModeImputer().fit(read(source)).save("means")
    assert (mode("rows"), mode("means")) == (0o600, 0o644)

import sys
import zipfile

import pytest

from tests.explorer.weka import needs_build
from tests.support import SAMPLES
from weka_impute.cli.main import main
from weka_impute.explorer import installing


def refusal(capsys, *words):
    assert main(["explorer", *map(str, words)]) == 1
    return capsys.readouterr().err


@pytest.mark.parametrize("action", ["install", "launch"])
def test_without_the_zip_both_actions_say_how_to_build_it(home, monkeypatch, capsys, action):
    monkeypatch.setattr(installing, "BUNDLED", home / "absent.zip")
    assert "gradle wekaPackage" in refusal(capsys, action)
    assert not home.exists()


def test_a_file_that_is_not_this_versions_package_is_refused(home, tmp_path, capsys):
    other = tmp_path / "other.zip"
    assert "cannot read" in refusal(capsys, "install", other)
    assert "is not weka-impute's" in refusal(capsys, "install", SAMPLES / "iris.arff")
    with zipfile.ZipFile(other, "w") as archive:
        archive.writestr("Description.props", "PackageName=weka-impute\nBuiltFor=0.0.1\n")
    assert "was built for 0.0.1" in refusal(capsys, "install", other)
    assert not home.exists()


def test_launch_names_a_data_file_that_is_absent(home, capsys):
    assert "there is no file nowhere.arff" in refusal(capsys, "launch", "nowhere.arff")


@needs_build
def test_a_home_that_cannot_be_made_is_named(home, capsys):
    home.parent.write_text("a file in the way")
    assert "WEKA_HOME" in refusal(capsys, "install")


@needs_build
def test_installing_again_replaces_the_package_and_records_this_python(weka, home):
    jar, record = home / "packages/weka-impute/weka-impute.jar", home / "props/weka-impute-python.txt"
    original = jar.read_bytes()
    with zipfile.ZipFile(jar, "a") as archive:
        archive.writestr("older", "")
    record.write_text("/another/python\n")
    assert main(["explorer", "install", str(installing.BUNDLED)]) == 0
    assert jar.read_bytes() == original
    assert record.read_text(encoding="utf-8").strip() == sys.executable


@needs_build
def test_launch_installs_first_and_then_opens_the_explorer_on_the_file(home, monkeypatch):
    started = []
    monkeypatch.setenv("DISPLAY", "unused")
    monkeypatch.setattr(installing.subprocess, "call", lambda command, env: started.append((command, env)))
    assert main(["explorer", "launch", str(SAMPLES / "labor.arff")]) == 0
    ((command, environment),) = started
    assert installing.is_installed()
    assert command[-2:] == ["weka.gui.explorer.Explorer", str(SAMPLES / "labor.arff")]
    assert environment["WEKA_HOME"] == str(home)


@needs_build
def test_the_classes_are_for_java_8():
    with (
        zipfile.ZipFile(installing.BUNDLED) as package,
        zipfile.ZipFile(package.open("weka-impute.jar")) as jar,
    ):
        versions = {int.from_bytes(jar.read(name)[6:8]) for name in jar.namelist() if name.endswith(".class")}
    assert versions == {52}

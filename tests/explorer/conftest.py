import pytest

from tests.explorer.weka import Weka
from weka_impute.cli.main import main


@pytest.fixture
def home(tmp_path, monkeypatch):
    """A WEKA home that does not exist yet."""
    folder = tmp_path / "my files" / "wékafiles"
    monkeypatch.setenv("WEKA_HOME", str(folder))
    return folder


@pytest.fixture
def weka(home):
    assert main(["explorer", "install"]) == 0
    return Weka(home)

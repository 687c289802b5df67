"""Model files of every format version still load, and still give the fills that they gave."""

import numpy as np
import pytest

from tests.saved_models.generate import FOLDER
from weka_impute import read
from weka_impute.imputers.saving import load
from weka_impute.io.model_file import VERSION

FILES = sorted(FOLDER.glob("v*/*.model"))


def test_there_are_files_of_every_version():
    assert {path.parent.name for path in FILES} == {f"v{version}" for version in range(1, VERSION + 1)}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_committed_model_gives_its_recorded_fills(path):
    filled = load(path).transform(read(path.parent / "input.arff"))
    # Other processors and library builds may round the last digits otherwise.
    np.testing.assert_allclose(filled.cells, read(path.with_suffix(".arff")).cells, rtol=1e-9)

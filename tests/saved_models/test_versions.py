"""Model files of every format version still load, and still give the fills that they gave."""

import pickle

import numpy as np
import pytest

from tests.saved_models.generate import FOLDER, LABELLED, fitted_injector
from weka_impute import read
from weka_impute.imputers.loading import load
from weka_impute.io.model_file import VERSION

FILES = sorted(FOLDER.glob("v*/*.model"))


def test_there_are_files_of_every_version():
    assert {path.parent.name for path in FILES} == {f"v{version}" for version in range(1, VERSION + 1)}


@pytest.mark.parametrize("path", FILES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_committed_model_gives_its_recorded_fills(path):
    filled = load(path).transform(read(path.parent / "input.arff"))
    # Other processors and library builds may round the last digits otherwise.
    np.testing.assert_allclose(filled.cells, read(path.with_suffix(".arff")).cells, rtol=1e-9)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("v*/*.injector")), ids=lambda path: path.stem)
def test_an_injector_that_weka_saved_goes_on_where_it_was(path):
    saved, fresh = pickle.loads(path.read_bytes()), fitted_injector(path.stem)
    np.testing.assert_array_equal(saved.transform(LABELLED).cells, fresh.transform(LABELLED).cells)

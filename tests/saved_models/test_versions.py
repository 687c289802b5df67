"""Model files of every format version still load, and still give the fills that they gave."""

import warnings

import numpy as np
import pytest

from tests.contract.cases import cases
from tests.contract.tables import mixed_table
from tests.saved_models.generate import FOLDER, LABELLED, fitted_injector
from weka_impute import read
from weka_impute.loading import from_bytes, injector_from_bytes, load
from weka_impute.saving.container import VERSION

FILES = sorted(FOLDER.glob("v*/*.model"))


def name_of(path):
    return f"{path.parent.name}-{path.stem}"


def test_there_are_files_of_every_version():
    assert {path.parent.name for path in FILES} == {f"v{version}" for version in range(1, VERSION + 1)}


@pytest.mark.parametrize("path", FILES, ids=name_of)
def test_a_committed_model_fills_as_it_did_or_says_that_it_learns_again(path):
    table = read(path.parent / "input.arff")
    with warnings.catch_warnings(record=True, action="always") as caught:
        loaded = load(path)
        filled = loaded.transform(table)
        saved_again = from_bytes(loaded.to_bytes())
    expected = read(path.with_suffix(".arff"))
    if caught:
        assert path.stem.startswith(("auto", "irssi-native"))
        assert ["save it again" in str(warning.message) for warning in caught] == [True]
        expected = cases()[path.name.partition(".")[0]]().fit(mixed_table(rows=24)).transform(table)
    # Other processors and library builds may round the last digits otherwise.
    remedy = "a method that learns from its stored rows needs a higher recipe number when its fills change"
    np.testing.assert_allclose(filled.cells, expected.cells, rtol=1e-9, err_msg=remedy)
    np.testing.assert_array_equal(saved_again.transform(table).cells, filled.cells)


@pytest.mark.parametrize("path", sorted(FOLDER.glob("v*/*.injector")), ids=name_of)
def test_an_injector_that_weka_saved_goes_on_where_it_was(path):
    saved, fresh = injector_from_bytes(path.read_bytes()), fitted_injector(path.stem)
    np.testing.assert_array_equal(saved.transform(LABELLED).cells, fresh.transform(LABELLED).cells)

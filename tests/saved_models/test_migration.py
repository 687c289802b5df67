"""What a file of another release goes through: version 1's migration, and learning again."""

import os
import pickle
import warnings

import numpy as np
import pytest

from tests.contract.cases import cases
from tests.contract.tables import mixed_table
from tests.saved_models.generate import FOLDER, LABELLED, fitted_injector
from weka_impute import ImputeError, ImputeWarning, MultiImputer, from_bytes, load
from weka_impute.imputers import irssi
from weka_impute.injectors import injectors
from weka_impute.loading import injector_from_bytes
from weka_impute.saving import container, version1
from weka_impute.saving.codec import Record
from weka_impute.saving.writing import to_bytes

TABLE = mixed_table(rows=24)


@pytest.mark.parametrize(("case", "effort"), [("auto", "normal"), ("auto-high", "high")])
def test_an_old_auto_keeps_its_rows_and_options(case, effort):
    with pytest.warns(ImputeWarning, match=rf"{case}\.model was saved by another release"):
        model = load(FOLDER / "v1" / f"{case}.model").fitted_.model
    assert (len(model.rows), model.effort, model.columns) == (24, effort, model.rows.names)


def test_an_old_auto_learns_from_its_groups_if_they_hold_more_rows_than_its_donors():
    document, arrays = container.unpack((FOLDER / "v1" / "auto.model").read_bytes())
    donors = document["fitted"]["fields"]["donors"]["fields"]
    cells = arrays[donors["cells"]["array"]]
    donors |= {"cells": {"array": len(arrays)}, "weights": None}
    rows = version1.fitted_record(document["fitted"], [*arrays, cells[:5]]).fields["model"].fields["rows"]
    assert isinstance(rows, Record)
    assert sorted(map(str, rows.fields["cells"])) == sorted(map(str, cells))


@pytest.mark.parametrize("staged", [False, True], ids=["alone", "as a stage"])
def test_native_irssi_learns_again_under_a_new_recipe(monkeypatch, staged):
    def make():
        own = cases()["irssi-native"]()
        return MultiImputer(stages=[own]) if staged else own

    saved = make().fit(TABLE)
    content, before = saved.to_bytes(), saved.transform(TABLE).cells
    monkeypatch.setattr(irssi, "_NATIVE_RECIPE", irssi._NATIVE_RECIPE + 1)
    monkeypatch.setattr("weka_impute.learners.linear._RIDGE", 50.0)
    with pytest.warns(ImputeWarning, match="save it again") as caught:
        loaded = from_bytes(content)
    assert len(caught) == 1
    with warnings.catch_warnings(action="error"):
        filled = from_bytes(loaded.to_bytes()).transform(TABLE).cells
    np.testing.assert_array_equal(filled, make().fit_transform(TABLE).cells)
    assert not np.array_equal(filled, before, equal_nan=True)


@pytest.mark.parametrize("name", injectors())
def test_an_injector_that_is_saved_between_batches_goes_on_as_one_that_is_not(name):
    kept, saved = fitted_injector(name), fitted_injector(name)
    for _ in range(2):
        saved = injector_from_bytes(to_bytes(saved, saved.state_))
        np.testing.assert_array_equal(saved.transform(LABELLED).cells, kept.transform(LABELLED).cells)


def test_an_old_injector_runs_nothing_that_its_pickle_names(tmp_path):
    class Intruder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(ImputeError, match=r"a part '\w+\.mkdir'"):
        injector_from_bytes(pickle.dumps(Intruder()))
    assert not (tmp_path / "made").exists()


def test_a_damaged_injector_is_refused():
    with pytest.raises(ImputeError, match="injector: it is damaged"):
        injector_from_bytes((FOLDER / "v1" / "mar.injector").read_bytes()[:-20])

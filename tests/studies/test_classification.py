import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest

from tests.support import SAMPLES, needs_rotation_forest, table_of
from weka_impute import ImputeError, read
from weka_impute.bridge import rotation_forest
from weka_impute.bridge.classification import accuracy, check_classifier, model_text
from weka_impute.evaluation.folds import stratified_folds
from weka_impute.table import Attribute, Kind

IRIS = read(SAMPLES / "iris.arff")


def halves(table):
    return map(table.take, stratified_folds(table, 2, 0)[0])


ROTATION = [
    pytest.param(name, marks=needs_rotation_forest) for name in ("RotationForest", "rotationforest -I 3")
]


@pytest.mark.parametrize("name", ["JRip", *ROTATION, "J48 -M 5", "lazy.IBk"])
def test_a_classifier_is_found_by_a_short_name_and_learns(name):
    assert 0.85 < accuracy(name, *halves(IRIS)) < 1


def test_accuracy_is_the_weighted_share_of_the_rows_with_a_known_class():
    table = table_of(0, [1, 1, 1, 1, 3, 9], c=["a", "a", "b", "a", "b", None], x=[1, 2, 3, 4, 5, 6])
    assert accuracy("ZeroR", table.take(slice(3)), table.take(slice(3, None))) == 0.25


def test_text_columns_are_left_out():
    notes = Attribute("note", Kind.STRING, ("text",))
    noted = replace(IRIS, cells=np.c_[IRIS.cells, np.zeros(150)], attributes=(*IRIS.attributes, notes))
    assert accuracy("JRip", *halves(noted)) == accuracy("JRip", *halves(IRIS))


def test_a_table_without_a_nominal_class_is_refused():
    with pytest.raises(ImputeError, match="nominal class"):
        accuracy("JRip", *halves(replace(IRIS, class_index=0)))


@pytest.mark.parametrize(("name", "message"), [("JRipp", "no single Classifier"), ("JRip -nope", "-nope")])
def test_an_unknown_classifier_or_option_is_named(name, message):
    with pytest.raises(ImputeError, match=message):
        check_classifier(name)


def test_the_learnt_rules_come_as_text():
    assert "=> class=Iris-" in model_text("JRip", IRIS)


@pytest.mark.parametrize(
    "place",
    [
        "source/build/rotationForest",
        "weka/packages/rotationForest",
        "weka/packages/other/lib",
    ],
)
def test_the_jar_is_found_in_each_of_its_places(place, tmp_path, monkeypatch):
    monkeypatch.setattr(rotation_forest, "_PACKAGE", tmp_path / "source" / "weka_impute")
    monkeypatch.setenv("WEKA_HOME", str(tmp_path / "weka"))
    assert rotation_forest.find_jars() == []
    jar = tmp_path / place / "rotationForest.jar"
    jar.parent.mkdir(parents=True)
    jar.touch()
    assert rotation_forest.find_jars() == [str(jar)]


def test_without_the_jar_the_message_gives_the_command(tmp_path):
    script = (
        "from weka_impute.bridge import classification, rotation_forest\n"
        "rotation_forest.find_jars = list\n"
        "classification.check_classifier('RotationForest')"
    )
    environment = os.environ | {"WEKA_HOME": str(tmp_path)}
    done = subprocess.run([sys.executable, "-c", script], env=environment, capture_output=True, text=True)
    assert "RotationForest is not installed: run `weka-impute explorer add rotationForest`" in done.stderr


def test_folds_test_every_row_once_and_share_out_each_class():
    soybean = read(SAMPLES / "soybean.arff")
    folds = stratified_folds(soybean, 10, 1)
    assert sorted(np.concatenate([test for _, test in folds])) == list(range(len(soybean)))
    assert all(sorted([*train, *test]) == list(range(len(soybean))) for train, test in folds)
    counts = np.array([np.bincount(soybean.cells[test, -1].astype(int), minlength=19) for _, test in folds])
    assert np.ptp(counts, axis=0).max() == np.ptp(counts.sum(axis=1)) == 1


def test_the_seed_decides_the_folds():
    first, again, other = (stratified_folds(IRIS, 10, seed)[0][1].tolist() for seed in (1, 1, 2))
    assert first == again != other


def test_more_folds_than_rows_are_refused():
    with pytest.raises(ImputeError, match="3 rows into 10 folds"):
        stratified_folds(IRIS.take(slice(3)), 10, 0)

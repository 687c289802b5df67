from dataclasses import replace

import numpy as np
import pytest

from tests.support import SAMPLES, needs_rotation_forest, table_of
from weka_impute.evaluation.ranking import rank
from weka_impute.neural.selection import Grid
from weka_impute.studies import irssi, published
from weka_impute.studies.datasets import load
from weka_impute.studies.irssi import AccuracyTask, IRSSIStudy, cluster_indices
from weka_impute.studies.irssi_tables import accuracy_outputs, learn_rules
from weka_impute.studies.mlp import MLPStudy, Split, neighbours_accuracy
from weka_impute.studies.synthetic import buhl1

IRIS = load("iris", SAMPLES)
SMALL_GRID = Grid(("rprop",), (5,), (20,), 2, 1)


def test_the_classifier_learns_from_fills_and_is_tested_on_untouched_rows(monkeypatch):
    seen = []
    monkeypatch.setattr(irssi, "accuracy", lambda _, *tables: seen.append(tables) or 1)
    for method in ("mean-mode", "lls"):
        AccuracyTask("iris", IRIS, 40, 3, method, ("JRip",), 0).run()
    train, test = map(IRIS.take, irssi.stratified_folds(IRIS, 10, 0)[3])
    (by_mean, tested), (by_lls, _) = seen
    np.testing.assert_array_equal(tested.cells, test.cells)
    filled = by_mean.cells != train.cells
    assert (filled.sum(), filled[:, -1].sum()) == (0.4 * 135 * 4, 0)
    np.testing.assert_array_equal(by_lls.cells[~filled], train.cells[~filled])


def test_the_papers_own_accuracies_give_its_wins_and_rank_tests():
    names = IRSSIStudy.all_sets
    records = [
        {"name": name, "percent": 30, "fold": 0, "method": method, "accuracy": {"RotationForest": value}}
        | {"relative_error": 1.0, "seconds": 0.0}
        for name in ("anneal", "audiology", "iris", "vote")
        for method, value in published.accuracies()["RotationForest", 30, name].items()
    ]
    outputs = accuracy_outputs(records, names)
    assert {row[1]: row[-1] for row in outputs["wins.csv"].rows if row[0] == "ours"} == {
        "mean-mode": 0,
        "fuzzy-kmeans": 1,
        "lls": 3,  # vote counts for housevotes too
        "svd": 0,
        "irmi": 0,
        "irssi": 2,
    }
    ranks = {(row[0], row[1], row[6]): row[7] for row in outputs["ranks.csv"].rows}
    assert ranks["ours", 4, "irssi"] == ranks["paper", 4, "irssi"] == (1 + 1.5 + 3.5 + 2) / 4
    assert ranks["ours", 5, "irssi"] == (1 + 1.5 + 3.5 + 2 + 2) / 5


def test_the_stored_figures_give_table_vi():
    rows = [published.accuracies()["RotationForest", 30, name] for name in IRSSIStudy.all_sets]
    ranking = rank({method: [row[method] for row in rows] for method in rows[0]})
    assert round(ranking.friedman.f, 5) == 9.62331
    assert [round(method.li_p, 5) for method in ranking.methods[1:5]] == [0.32911, 0.13794, 0.10533, 0.07836]


def test_rules_find_a_pattern_that_is_there():
    scores = {case: {"irssi": case[1], "irmi": 50} for case in published.accuracies()}
    rules = learn_rules("made up", scores)
    assert "(percent_missing >= 60) => irssi_wins=yes" in rules
    assert "Right on data sets left out: 100.0%" in rules


@needs_rotation_forest
def test_a_set_with_two_names_is_computed_once():
    study = IRSSIStudy(data=str(SAMPLES), sets=["vote", "housevotes"], parts=["accuracy"], methods=["lls"])
    assert len(study.tasks()) == 3 * 10


def test_the_mlp_study_has_the_papers_repeats_and_grid():
    tasks = [task for task in MLPStudy(sets=["buhl1"]).tasks() if task.method == "mlp"]
    assert [sum(task.protocol == name for task in tasks) for name in ("non-monotone", "monotone")] == [15, 50]
    assert tasks[0].grid == Grid()


def test_the_monotone_protocol_hides_three_tenths_of_the_columns_in_the_test_rows():
    trial = Split.of(buhl1(), "monotone", 0)
    assert trial.training.sum() == 210
    assert not trial.holed.gaps[trial.training].any()
    assert sorted(trial.holed.gaps.sum(axis=0)) == [0] * 7 + [90] * 3


def test_the_class_and_constant_columns_are_no_inputs():
    table = table_of(2, x=[1, 2, 3, 4], same=[7, 7, 7, 7], c=list("abab"), y=list("uuvv"))
    assert Split.of(table, "non-monotone", 0).true.names == ("x", "y")


@pytest.mark.parametrize("protocol", ["non-monotone", "monotone"])
@pytest.mark.parametrize(("method", "grid"), [("mlp", SMALL_GRID), ("hot-deck", None)])
def test_no_method_sees_the_hidden_values_of_the_test_rows(protocol, method, grid):
    trial = Split.of(IRIS, protocol, 0)
    secret = trial.holed.gaps & ~trial.training[:, None]
    altered = replace(trial, true=trial.true.with_cells(np.where(secret, 99, trial.true.cells)))
    fills = trial.fill(method, grid)[0]
    assert secret.any()
    assert np.isfinite(fills).all()
    np.testing.assert_array_equal(altered.fill(method, grid)[0], fills)


def test_k_nearest_neighbours_learns_a_class_but_not_noise():
    noise = IRIS.cells.copy()
    noise[:, -1] = np.random.default_rng(0).permutation(noise[:, -1])
    assert neighbours_accuracy(IRIS, 0) > 90
    assert neighbours_accuracy(IRIS.with_cells(noise), 0) < 45


def test_the_cluster_indices_of_two_plain_clusters():
    table = table_of(1, x=[0, 2, 9, 13], c=list("aabb"))
    assert cluster_indices(table) == pytest.approx({"dunn": 10 / 4, "davies_bouldin": (1 + 2) / 10})

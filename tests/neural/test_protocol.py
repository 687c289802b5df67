"""The paper's own protocol: complete targets, perturbed inputs or a monotone block, selection by GCD."""

from dataclasses import replace

import numpy as np
import pytest

from tests.neural.networks import related_table, with_gaps
from tests.support import table_of
from weka_impute.common import progress
from weka_impute.errors import ImputeError
from weka_impute.evaluation.criteria import gcd
from weka_impute.neural.perceptron import Coding
from weka_impute.neural.perturbation import perturb
from weka_impute.neural.selection import Grid, assign_folds, select
from weka_impute.neural.training import Exercise, train
from weka_impute.table import Attribute, Table

TRUE = related_table()
PERTURBED = perturb(TRUE, 0.3)
SMALL = Grid(rules=("gd", "lm"), sizes=(3,), epochs=(2, 10), folds=3, starts=2)


def test_the_perturbation_keeps_its_rate_and_half_of_each_row():
    table = Table(np.ones((4000, 9)), [Attribute(str(index)) for index in range(9)])
    assert perturb(table).gaps.mean() == pytest.approx(0.05, abs=0.005)
    crowded = perturb(table, 0.9).gaps
    assert crowded.sum(axis=1).max() == 4
    assert np.ptp(crowded.mean(axis=0)) < 0.05


def test_inputs_are_min_max_scaled_with_dummies_and_minus_one_for_gaps():
    table = table_of(x=[10, 30, 15, None], c=["a", "b", None, "a"])
    assert Coding.paper(table).inputs(table.cells).tolist() == [
        [0, 1, 0],
        [1, 0, 1],
        [0.25, -1, -1],
        [-1, 1, 0],
    ]


@pytest.mark.parametrize("block", [None, np.array([False, True, False])])
def test_a_network_trained_in_other_units_is_kept_as_the_papers_network(block):
    coding = Coding.paper(PERTURBED, block).conditioned(PERTURBED)
    shape = coding.shape(4)
    weights = np.random.default_rng(0).normal(0, 0.3, shape.size)
    outputs = shape.forward(weights[None], coding.inputs(PERTURBED.cells))[1][0]
    np.testing.assert_allclose(coding.perceptron(weights, 4).predict(PERTURBED.cells), coding.cells(outputs))


def test_training_keeps_the_best_start():
    runs = [train(Exercise.of(TRUE, PERTURBED), "rprop", 3, 10, starts) for starts in (1, 3, 12)]
    assert [len(run.losses) for run in runs] == [10] * 3
    assert runs[0].losses[-1] >= runs[1].losses[-1] >= runs[2].losses[-1] != runs[0].losses[-1]


def test_a_monotone_block_is_predicted_from_the_other_columns():
    network = train(Exercise.of(TRUE, block=np.array([False, True, False])), "lm", 3, 30).perceptron
    assert (network.first.shape, network.second.shape) == ((5, 3), (4, 1))
    new = related_table(seed=5).cells
    assert np.abs(network.predict(new * [1, np.nan, 1])[:, 1] - new[:, 1]).mean() < 0.6


def test_the_default_grid_has_357_configurations():
    assert (len(Grid.rules) * len(Grid.sizes) * len(Grid.epochs), Grid.folds, Grid.starts) == (357, 10, 5)


def test_the_selection_ranks_by_gcd_with_progress_and_the_same_for_any_jobs():
    heard = []
    with progress.listen(lambda *report: heard.append(report)):
        results = select(Exercise.of(TRUE, PERTURBED), SMALL, jobs=2)
    assert results == select(Exercise.of(TRUE, PERTURBED), SMALL, jobs=1)
    assert len({(line["rule"], line["epochs"]) for line in results}) == 4
    assert [line["gcd"] for line in results] == sorted((line["gcd"] for line in results), reverse=True)
    assert results[0]["rule"] == "lm"
    assert heard[-1] == ("Selecting a network", 2, 2)


def test_a_checkpoint_scores_as_separate_runs_on_the_other_folds_do():
    exercise, folds = Exercise.of(TRUE, PERTURBED), assign_folds(np.arange(len(TRUE)), 3, 0)
    fills = np.empty_like(TRUE.cells)
    for fold in range(3):
        data = exercise.coding.training_set(replace(TRUE, weights=1.0 * (folds != fold)), PERTURBED)
        network = train(replace(exercise, data=data), "lm", 3, 2, starts=2).perceptron
        fills[folds == fold] = network.predict(PERTURBED.cells[folds == fold])
    (line,) = (line for line in select(exercise, SMALL) if (line["rule"], line["epochs"]) == ("lm", 2))
    assert line["gcd"] == pytest.approx(gcd(TRUE, PERTURBED, TRUE.with_cells(fills)))


def test_copies_of_a_row_share_their_fold():
    folds = assign_folds(np.tile(np.arange(20), 3), 4, 0).reshape(3, 20)
    assert (folds == folds[0]).all()
    assert np.bincount(folds[0]).tolist() == [5] * 4


def test_a_selection_without_hidden_cells_is_refused():
    with pytest.raises(ImputeError, match="no hidden cell"):
        select(Exercise.of(with_gaps(TRUE)), SMALL)

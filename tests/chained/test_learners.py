import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.preprocessing import scale

from tests.support import table_of
from weka_impute import IRMIImputer, SupervisedImputer
from weka_impute.algorithms.chained import first_guess
from weka_impute.bridge.learner import WekaLearner
from weka_impute.bridge.spec import WekaSpec
from weka_impute.learners.committee import Aggregator
from weka_impute.learners.interface import ROUND_ROWS
from weka_impute.learners.linear import LinearLearner, LogisticLearner, RobustLearner
from weka_impute.learners.voting import ForestLearner

X = np.random.default_rng(0).normal(size=(300, 3))
NOISE = np.random.default_rng(1).normal(size=300)


def with_target(target):
    return table_of(y=list(target), a=X[:, 0].tolist(), b=X[:, 1].tolist(), c=X[:, 2].tolist())


def predictions(learner, table):
    return learner.train(table, 0, 1).predict(table.cells)


def test_the_linear_learner_is_least_squares():
    y = X @ [1, -2, 0.5] + 7 + NOISE
    expected = LinearRegression().fit(X, y).predict(X)
    np.testing.assert_allclose(predictions(LinearLearner(), with_target(y)), expected, atol=1e-5)


def test_the_model_tree_follows_a_bend_that_a_line_misses():
    y = np.abs(X[:, 0])
    line, tree = (np.std(predictions(LinearLearner(depth), with_target(y)) - y) for depth in (0, 4))
    assert tree < 0.4 * line


def test_the_robust_learner_ignores_a_tenth_of_wild_values():
    y = X @ [1, -2, 0.5]
    spoiled = np.where(np.arange(300) < 30, 500, y + 0.1 * NOISE)
    assert np.abs(predictions(RobustLearner(), with_target(spoiled)) - y).max() < 0.1


@pytest.mark.parametrize("cuts", [[0], [-1, 1]])
def test_the_logistic_learner_gives_the_chances_of_a_logistic_regression(cuts):
    table = with_target([f"label {n}" for n in np.digitize(X[:, 0] + NOISE, cuts)])
    expected = LogisticRegression().fit(scale(X), table.cells[:, 0]).predict_proba(scale(X))
    np.testing.assert_allclose(predictions(LogisticLearner(), table), expected, atol=0.01)


@pytest.mark.parametrize("learner", [LinearLearner(), WekaLearner(WekaSpec("trees.RandomForest -I 5"))])
def test_rounds_equal_training_afresh_on_the_labelled_rows(learner):
    y = X @ [1, -2, 0.5] + NOISE
    stale = with_target(np.where(np.arange(300) < 200, y, 0))
    play, wanted = learner.rounds(stale, 0, 2), np.arange(250, 300)
    play(np.arange(200), y[:200], wanted)
    afresh = learner.train(with_target(y).take(slice(250)), 0, 1).predict(stale.cells[wanted])
    np.testing.assert_allclose(play(np.arange(200, 250), y[200:250], wanted), afresh, atol=1e-5)


def test_the_forests_running_vote_learns_from_rows_adopted_later():
    table = with_target(np.zeros(300))
    play, wanted = ForestLearner().rounds(table, 0, 1), np.arange(290, 300)
    assert not play(np.arange(10), np.zeros(10), wanted).any()
    assert (play(np.arange(10, 290), np.ones(280), wanted) > 0.3).all()


def test_each_regressor_is_kept_in_range_before_they_are_averaged():
    values, doubt = Aggregator(0, 10)([np.array([100.0]), np.array([4.0]), np.array([1.0])])
    assert (values.tolist(), doubt.tolist()) == ([5], [9])


def test_the_first_guess_is_the_median_or_the_mode_met_first():
    table = table_of(x=[1, 2, 10, 20, None], c=["a", "b", "b", "a", None])
    swapped = table.with_cells(table.cells[[1, 0, 2, 3, 4]])
    assert first_guess(table)[-1].tolist() == [6, 0]
    assert first_guess(swapped)[-1].tolist() == [6, 1]


@pytest.mark.parametrize("engine", ["weka", "native"])
@pytest.mark.parametrize("method", [IRMIImputer, SupervisedImputer])
def test_with_one_incomplete_column_the_fill_is_a_linear_regression(method, engine):
    y = X @ [1, -2, 0.5] + 0.1 * NOISE
    filled = method(engine=engine).fit_transform(with_target([*y[:290], *[None] * 10]))
    expected = LinearRegression().fit(X[:290], y[:290]).predict(X[290:])
    np.testing.assert_allclose(filled.cells[290:, 0], expected, atol=1e-5)


def test_wekas_linear_learners_cope_with_hundreds_of_labels():
    towns = [f"town {n % 3}" for n in range(90)] + [f"village {n // 2}" for n in range(400)]
    sizes = [100.0 * (n % 3) for n in range(90)] + [5.0] * 400
    filled = IRMIImputer().fit_transform(table_of(town=[*towns, "town 2"], size=[*sizes, None]))
    assert filled.cells[-1, 1] == pytest.approx(200, abs=1)


@pytest.mark.parametrize("learner", [ForestLearner(), LinearLearner(depth=4)], ids=["forest", "model tree"])
def test_rounds_on_a_long_table_follow_its_latest_cells(learner):
    x = np.random.default_rng(0).uniform(-1, 1, 3 * ROUND_ROWS)
    table = table_of(y=np.abs(x), x=x)
    prepared, known, asked = learner.prepared(table), np.arange(100, len(x)), np.arange(100)
    for cells in (x[asked], x[asked] / 2):
        table.cells[asked, 1] = cells
        guesses = prepared.rounds(table, 0, 1)(known, table.cells[known, 0], asked)
        assert np.abs(guesses - np.abs(cells)).mean() < 0.06

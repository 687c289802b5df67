import json
from dataclasses import replace

import numpy as np
import pytest
from sklearn.svm import SVR

from benchmarks.yardstick import hide, load, relative_error
from tests.neural.networks import related_table, with_gaps
from tests.support import needs_shared, table_of
from weka_impute.errors import ImputeError
from weka_impute.imputers.mlp import MLPImputer
from weka_impute.imputers.svm import SVMImputer
from weka_impute.loading import from_bytes
from weka_impute.neural.rules import RULES
from weka_impute.table import Attribute, Table

TRUE = related_table()
HOLED = with_gaps(TRUE)
MLP_GRID = {"grid_rules": ["gd", "lm"], "grid_hidden": [4], "grid_epochs": [3, 12], "folds": 3, "starts": 1}
SVM_GRID = {"grid_costs": [0.001, 2], "grid_epsilons": [0.1], "folds": 3}
both = pytest.mark.parametrize(
    "make", [lambda **options: MLPImputer(starts=1, **options), SVMImputer], ids=["mlp", "svm"]
)
searches = pytest.mark.parametrize(
    ("method", "grid"), [(MLPImputer, MLP_GRID), (SVMImputer, SVM_GRID)], ids=["mlp", "svm"]
)


def error(imputer, true=TRUE, holed=HOLED):
    return relative_error(true, holed, imputer.fit_transform(holed))


def numbers(cells):
    return Table(cells, [Attribute(f"x{index}") for index in range(cells.shape[1])])


def with_block(rows=150):
    """Ten related numbers, of which the last four are missing together in a third of the rows."""
    rng = np.random.default_rng(0)
    true = numbers(rng.normal(size=(rows, 2)) @ rng.normal(size=(2, 10)) + rng.normal(0, 0.05, (rows, 10)))
    cells = true.cells.copy()
    cells[::3, 6:] = cells[1, 0] = np.nan
    return true, true.with_cells(cells)


def test_the_defaults_beat_mean_and_mode_and_say_what_they_chose():
    imputer = MLPImputer()
    assert error(imputer) < 0.4
    training = imputer.summary_.training
    assert set(training.chosen) == {"rule", "hidden", "epochs", "starts", "perturbation"}
    assert training.rounds == len(training.convergence) == training.chosen["epochs"]
    assert training.convergence[-1] < training.convergence[0]
    assert training.errors["y"][0] < training.errors["y"][1]


@pytest.mark.parametrize("rule", RULES)
def test_every_rule_beats_mean_and_mode(rule):
    imputer = MLPImputer(rule=rule, hidden=6, epochs=100 if rule == "adaptive" else 25, starts=1)
    assert error(imputer) < 0.75
    assert imputer.summary_.training.chosen["rule"] == rule


@both
def test_no_complete_row_is_needed(make):
    cells = TRUE.cells.copy()
    cells[np.arange(len(cells)), np.arange(len(cells)) % 3] = np.nan
    assert error(make(), holed=TRUE.with_cells(cells)) < 0.65


def test_unrelated_columns_are_not_learnt_by_heart():
    true = numbers(np.random.default_rng(0).normal(size=(100, 12)))
    imputer = MLPImputer(starts=1)
    assert error(imputer, true, with_gaps(true, 0.3)) < 1.02
    assert imputer.summary_.training.rounds < 30


@both
def test_row_weights_count(make):
    x = np.tile(np.linspace(0, 1, 20), 2)
    table = table_of(x=[*x, 1], y=[*x[:20], *-x[20:], None], weights=[50] * 20 + [1] * 21)
    assert make().fit_transform(table).cells[-1, 1] > 0.6
    assert make().fit_transform(replace(table, weights=51 - table.weights)).cells[-1, 1] < -0.6


@pytest.mark.parametrize(
    ("method", "base", "change"),
    [
        *((MLPImputer, {"epochs": 2, "starts": 1}, change) for change in [
            {"rule": "cg"}, {"hidden": 3}, {"epochs": 3}, {"starts": 6}, {"perturbation": 0.05},
            {"max_rows": 20}, {"monotone": True}, {"block": "y"}, {"random_state": 1},
        ]),
        *((SVMImputer, {}, change) for change in [
            {"kernel": "sigmoid"}, {"cost": 0.1}, {"epsilon": 0.5}, {"max_rows": 20},
        ]),
    ],
)  # fmt: skip
def test_each_option_changes_the_fills(method, base, change):
    plain, changed = (method(**options).fit_transform(HOLED).cells for options in (base, base | change))
    assert (plain != changed).any()


def test_columns_that_are_missing_together_are_filled_well_by_default():
    assert error(MLPImputer(starts=1), *with_block()) < 0.3


def test_the_monotone_variant_finds_the_block_and_still_fills_other_gaps():
    true, holed = with_block()
    imputer = MLPImputer(monotone=True, starts=1, epochs=20)
    assert error(imputer, true, holed) < 0.25
    assert imputer.summary_.training.chosen["block"] == "x6, x7, x8, x9"
    assert imputer.fitted_.model.block_network.first.shape[0] == 6 + 1
    cells = holed.cells.copy()
    cells[:, 2] = np.nan  # a gap that the block's network has never seen
    new = true.with_cells(cells)
    assert relative_error(true, new, imputer.transform(new)) < 0.5


def test_column_options_count_all_of_the_users_columns():
    table = table_of(constant=[1] * 6, a=[1, 2, 3, 4, 5, 6], b=[2, 4, None, 8, 10, 12], c=list("xxxyyy"))
    imputer = MLPImputer(block="3", ordinal="4", epochs=1).fit(table)
    assert imputer.summary_.training.chosen["block"] == "b"


@searches
def test_a_selection_uses_its_best_line_and_gives_the_table_as_plain_data(method, grid):
    imputer = method(**grid)
    assert error(imputer) < 0.6
    best, chosen = imputer.selection_[0], imputer.summary_.training.chosen
    assert len(imputer.selection_) == 4
    assert best["gcd"] > imputer.selection_[-1]["gcd"]
    assert all(best[name] == chosen[name] for name in list(best)[:3])
    assert json.loads(json.dumps(imputer.selection_)) == imputer.selection_
    assert method(**grid, n_jobs=1).fit(HOLED).selection_ == imputer.selection_


@pytest.mark.parametrize(
    "imputer", [MLPImputer(block="y", **MLP_GRID), SVMImputer(**SVM_GRID)], ids=["mlp", "svm"]
)
def test_a_saved_model_keeps_its_fills_and_its_selection(imputer):
    filled = imputer.fit_transform(HOLED)
    loaded = from_bytes(imputer.to_bytes())
    assert (loaded.transform(HOLED).cells == filled.cells).all()
    assert loaded.selection_ == imputer.selection_ != []


def test_the_selection_judges_ordinal_columns_by_their_order():
    x = np.linspace(0, 3, 90, endpoint=False)
    cells = np.column_stack([x + np.random.default_rng(0).normal(0, 0.42, 90), np.floor(x)])
    table = Table(cells, TRUE.attributes[::2])
    grid = {"kernel": "rbf", "grid_costs": [0.5, 1, 2, 4], "grid_epsilons": [0.1, 0.3], "folds": 3}
    rates = [
        sum(line["pr"] for line in SVMImputer(ordinal=o, **grid).fit(table).selection_)
        for o in (None, "band")
    ]
    assert rates[0] < rates[1]


@searches
def test_a_selection_copes_with_fewer_rows_than_folds(method, grid):
    filled = method(**grid | {"folds": 10}).fit_transform(table_of(x=[1, 2, None], c=["a", None, "b"]))
    assert not filled.gaps.any()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rule": "lm", "hidden": 50}, r"rule lm would need .* GB.*lighter rule= \(gd, gdm"),
        ({"rule": "bfgs", "hidden": 500}, "rule bfgs would need"),
        ({"select": True}, "rule lm would need .*grid_rules="),
        ({"hidden": 10**6}, "rows: use fewer hidden units"),
        ({"rule": "lm", "grid_rules": ["cg"]}, "rule= fixes what grid_rules= would select"),
        ({"block": "first-last"}, "no column to predict it from"),
        ({"ordinal": "x1"}, "only a nominal column"),
    ],
)
def test_choices_that_cannot_work_are_refused_with_the_remedy(options, message):
    with pytest.raises(ImputeError, match=message):
        MLPImputer(**options).fit(numbers(np.random.default_rng(0).normal(size=(500, 600))))


@pytest.mark.parametrize("kernel", ["rbf", "sigmoid"])
def test_the_stored_machines_predict_what_scikit_learn_does(kernel):
    holed = with_gaps(numbers(TRUE.cells))
    machines = SVMImputer(kernel=kernel).fit(holed).fitted_.model.machines
    coded, gaps = machines.encoding.encode(holed.cells), holed.gaps[:, 1]
    others = np.nan_to_num(coded[:, [0, 2]])
    reference = SVR(kernel=kernel, gamma=machines.gamma).fit(others[~gaps], coded[~gaps, 1])
    ours = machines.encoding.encode(machines.predict(holed.cells))[gaps, 1]
    np.testing.assert_allclose(ours, reference.predict(others[gaps]), atol=0.01)


@needs_shared
@pytest.mark.parametrize(("name", "nearest_neighbours"), [("iris", 0.636), ("cleveland", 0.998)])
def test_the_defaults_beat_knn_imputer_on_real_tables(name, nearest_neighbours):
    true = load(name)
    assert error(MLPImputer(), true, hide(true)) < nearest_neighbours

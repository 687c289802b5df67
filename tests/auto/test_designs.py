"""Designed experiments, where a hidden factor follows from the combinations that other rows leave free."""

from itertools import product

import numpy as np
import pandas as pd
import pytest

from tests.auto.frames import auto, fill, rmse
from weka_impute import from_bytes
from weka_impute.algorithms.factorial.finding import find_grids

FACTORS = ["dose", "soil", "seed", "water"]


def experiment(replicates=1, noise=0.1, seed=0):
    random = np.random.default_rng(seed)
    levels = product([0.0, 5, 10, 20], ["clay", "loam", "sand"], list("abcde"), ["dry", "wet"])
    frame = pd.DataFrame(list(levels) * replicates, columns=FACTORS).sample(frac=1, random_state=seed)
    growth = np.sqrt(frame.dose) * (1 + (frame.water == "wet")) + 3 * (frame.soil == "loam")
    return frame.assign(growth=growth + noise * random.normal(size=len(frame))).reset_index(drop=True)


def with_gaps(truth, share=0.15, seed=1):
    return truth.mask(np.random.default_rng(seed).random(truth.shape) < share)


def wrong(truth, holed, filled, name):
    return (filled[name] != truth[name])[holed[name].isna()].mean()


def test_a_lone_hidden_factor_is_the_combination_that_is_absent():
    truth = experiment()[FACTORS]
    holed = truth.copy()
    holed.loc[0, "seed"] = holed.loc[1, "dose"] = holed.loc[2, "soil"] = np.nan
    pd.testing.assert_frame_equal(fill(holed), truth)


@pytest.mark.parametrize(("replicates", "dropped", "most"), [(1, 0, 0.35), (1, 6, 0.5), (3, 0, 0.65)])
def test_a_factor_without_any_effect_is_filled_better_than_by_chance(replicates, dropped, most):
    truth = experiment(replicates)[dropped:]
    holed = with_gaps(truth)
    assert wrong(truth, holed, fill(holed), "seed") < most  # by chance it is 0.8


def test_a_response_gains_from_the_factors_that_its_row_must_have():
    truth = experiment()
    holed = with_gaps(truth, 0.2)
    rows = holed.growth.isna() & holed[["dose", "soil", "water"]].isna().any(axis=1)
    assert rmse(fill(holed).growth[rows], truth.growth[rows]) < 0.35 * truth.growth.std()


def test_the_estimated_errors_are_near_the_true_ones():
    claimed, true = [], []
    for seed in range(4):
        truth, imputer = experiment(2, seed=seed), auto()
        holed = with_gaps(truth, 0.25, seed)
        true.append(wrong(truth, holed, imputer.fit_transform(holed), "seed"))
        claimed.append(imputer.summary_.training.errors["seed"][0])
    assert np.mean(claimed) == pytest.approx(np.mean(true), rel=0.2)


@pytest.mark.parametrize("share", [0, 0.15])
def test_later_rows_are_no_part_of_the_design(share):
    imputer, truth = auto().fit(with_gaps(experiment(), share)), experiment(seed=5)
    chances = imputer.confidence(truth.assign(seed=truth.seed.mask(truth.index >= 0)))
    assert chances.seed.mean() < 0.45
    holed = truth.assign(water=truth.water.mask(truth.dose > 0))
    assert wrong(truth, holed, imputer.transform(holed), "water") < 0.05
    between = pd.DataFrame([[15.0, "loam", "a", "wet", np.nan]], columns=truth.columns)
    assert 8.5 < imputer.transform(between).growth[0] < 12.5


def test_a_row_is_filled_alike_alone_and_by_a_saved_model():
    holed, imputer = with_gaps(experiment()), auto()
    filled = imputer.fit_transform(holed)
    pd.testing.assert_frame_equal(from_bytes(imputer.to_bytes()).transform(holed[::-7]), filled[::-7])


def test_a_latin_square_has_several_grids():
    rows, columns = np.divmod(np.arange(49.0), 7)
    grids = find_grids(np.column_stack([rows, columns, (rows + columns) % 7]))
    assert [(grid.shape, grid.replicates) for grid in grids] == [((7, 7), 1)] * 2


def test_labels_drawn_at_random_are_seldom_a_design():
    random, found = np.random.default_rng(0), 0
    for rows in [24, 60, 100, 240, 1000] * 40:
        cells = random.integers(random.integers(2, 7, 6), size=(rows, 6)).astype(float)
        found += bool(find_grids(np.where(random.random(cells.shape) < 0.2, np.nan, cells)))
    assert found <= 10

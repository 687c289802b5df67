import pickle
from functools import cache

import numpy as np
import pandas as pd
import pytest

from tests.support import table_of
from weka_impute.algorithms.stacking import plan
from weka_impute.errors import ImputeError
from weka_impute.imputers.auto import AutoImputer
from weka_impute.table import Attribute, Table


def numbers(*columns):
    return Table(np.column_stack(columns), tuple(Attribute(f"x{index}") for index in range(len(columns))))


def hide(table, ratio=0.2, columns=slice(None)):
    cells = table.cells.copy()
    cells[:, columns] = np.where(np.random.default_rng(1).random(cells.shape) < ratio, np.nan, cells)[
        :, columns
    ]
    return table.with_cells(cells)


def errors(true, holed, filled):
    """For each column, the share of wrong labels or the RMSE."""
    misses = np.where(holed.gaps, filled.cells - true.cells, np.nan)
    losses = np.where(true.label_counts > 0, np.sign(misses), misses) ** 2
    means = np.nansum(losses, axis=0) / np.maximum(holed.gaps.sum(axis=0), 1)
    return np.where(true.label_counts > 0, means, np.sqrt(means))


def auto(**options):
    return AutoImputer(n_jobs=1, **options)


@cache
def mixed():
    """A line, a curve whose noise grows, a noisy label and pure noise; with gaps, and the fitted imputer."""
    random = np.random.default_rng(0)
    x, noise = random.uniform(-2, 2, 7000), random.normal(size=(4, 7000))
    true = table_of(
        x=x,
        line=3 * x + noise[0],
        curve=np.sin(3 * x) + noise[1] * (x + 2) / 8,
        side=["low" if value < 0 else "high" for value in x + noise[2]],
        noise=noise[3],
    )
    holed = hide(true, 0.25)
    return true, holed, auto().fit(holed)


def test_a_linear_identity_is_recovered():
    a, b = np.random.default_rng(0).normal(size=(2, 300))
    true = numbers(a, b, a + b)
    holed = hide(true, columns=2)
    assert errors(true, holed, auto().fit_transform(holed))[2] < 0.03


@pytest.mark.parametrize("effort", ["normal", "high"])
def test_an_interaction_that_no_line_shows_is_learnt(effort):
    a, b = np.random.default_rng(0).uniform(-1, 1, (2, 500))
    true = table_of(a=a, b=b, product=a * b, same=["yes" if p > 0 else "no" for p in a * b])
    holed = true.with_cells(np.where((np.arange(500) < 100)[:, None] & [0, 0, 1, 1], np.nan, true.cells))
    found = errors(true, holed, auto(effort=effort).fit_transform(holed))
    assert found[2] < 0.15 * np.std(a * b)
    assert found[3] < 0.08


def test_pure_noise_is_filled_about_as_well_as_by_the_mean():
    true = numbers(*np.random.default_rng(0).normal(size=(12, 200)))
    holed = hide(true, 0.3)
    means = holed.with_cells(np.where(holed.gaps, np.nanmean(holed.cells, axis=0), holed.cells))
    assert errors(true, holed, auto().fit_transform(holed)).sum() < 1.02 * errors(true, holed, means).sum()


def test_the_estimated_errors_are_near_the_true_ones():
    true, holed, imputer = mixed()
    estimates = np.array(list(imputer.summary_.training.errors.values()))
    assert tuple(imputer.summary_.training.errors) == true.names
    assert estimates[:, 0] == pytest.approx(errors(true, holed, imputer.transform(holed)), rel=0.15)
    assert estimates[:, 1] == pytest.approx([*true.cells.std(axis=0)[:3], 0.5, 1], rel=0.06)


def test_a_copy_that_shares_its_gaps_does_not_flatter_the_estimate_through_fills():
    # The first column fills the second wherever that is missing, and must not get its own value back.
    x = np.random.default_rng(0).normal(size=600)
    copy = np.where(np.arange(600) < 60, x, np.nan)
    imputer = auto().fit(numbers(np.where(np.arange(600) > 500, np.nan, x), copy))
    assert imputer.summary_.training.errors["x0"][0] > 0.85


def test_one_wild_value_does_not_blind_a_predictor():
    x = np.random.default_rng(0).normal(size=300)
    true = numbers(np.append(1e9, x[1:]), x)
    holed = hide(true, columns=1)
    assert errors(true, holed, auto().fit_transform(holed))[1] < 0.2


def test_hundreds_of_labels_predict_each_other():
    codes = np.random.default_rng(0).integers(200, size=3000)
    true = table_of(town=[f"t{code}" for code in codes], county=[f"c{code % 50}" for code in codes])
    holed = hide(true, columns=1)
    assert errors(true, holed, auto().fit_transform(holed))[1] < 0.05


def test_a_wide_table_finds_each_columns_partner():
    first = np.random.default_rng(0).normal(size=(50, 150))
    true = numbers(*first, *-first)
    holed = hide(true, columns=slice(0, 50, 10))
    imputer = auto().fit(holed)
    assert errors(true, holed, imputer.transform(holed)).max() < 0.5


def test_a_long_table_is_sampled_without_losing_a_seldom_observed_column(monkeypatch):
    monkeypatch.setattr(plan, "_MOST_ROWS", 300)
    monkeypatch.setattr(plan, "_FEWEST_ROWS", 300)
    x = np.random.default_rng(0).normal(size=6000)
    holed = numbers(x, np.where(np.arange(6000) < 30, 2 * x, np.nan))
    imputer = auto().fit(holed)
    assert len(imputer.fitted_.model.rows) < 400
    assert np.median(np.abs(imputer.transform(holed).cells[:, 1] - 2 * x)) < 0.3


def test_heavy_rows_count_for_more():
    x = np.tile(np.linspace(-1, 1, 100), 2)
    table = numbers(x, x * np.repeat([1, -1], 100))
    for weights, expected in (([50.0, 1], 0.8), ([1, 50.0], -0.8)):
        weighted = Table(table.cells, table.attributes, np.repeat(weights, 100))
        filled = auto().fit(weighted).transform(numbers([0.8], [np.nan]))
        assert filled.cells[0, 1] == pytest.approx(expected, abs=0.2)


def test_a_column_seen_only_in_weightless_rows_is_still_filled():
    table = table_of(a=[1, 2, 3, 4, None], b=[5, 7, None, None, None], weights=[0, 0, 1, 1, 1])
    assert not auto().fit_transform(table).gaps.any()


def test_a_forest_is_the_same_whenever_it_is_grown():
    true, holed, _ = mixed()
    early, late = (auto().fit(true.take(slice(300))) for _ in range(2))
    rows = holed.take(slice(300, 340))
    one_by_one = [late.transform(rows.take([row])).cells[0] for row in range(len(rows))]
    assert np.array_equal(early.transform(rows).cells, one_by_one)


def test_forests_are_not_saved():
    _, holed, imputer = mixed()
    saved = pickle.dumps(imputer)
    assert len(saved) < 2.5 * holed.cells.nbytes  # the rows, once more as donors, and the mixtures
    assert np.array_equal(pickle.loads(saved).transform(holed).cells, imputer.transform(holed).cells)


def test_only_the_chosen_columns_are_learnt():
    holed = mixed()[1].take(slice(200))
    assert list(auto(columns="curve").fit(holed).summary_.training.errors) == ["curve"]


@pytest.mark.parametrize("tolerance", [0.1, 0.25])
def test_confidence_is_the_share_of_fills_that_are_right(tolerance):
    true, holed, imputer = mixed()
    chances = imputer.confidence(holed, tolerance).cells
    assert np.array_equal(np.isnan(chances), ~holed.gaps)
    allowed = np.where(true.label_counts > 0, 0, tolerance * true.cells.std(axis=0))
    right = np.abs(imputer.transform(holed).cells - true.cells) <= allowed
    for column in (2, 3):
        said, hits = (values[holed.gaps[:, column], column] for values in (chances, right))
        thirds = np.array_split(np.argsort(said), 3)
        assert [said[rows].mean() for rows in thirds] == pytest.approx(
            [hits[rows].mean() for rows in thirds], abs=0.07
        )
        assert hits[thirds[2]].mean() > hits[thirds[0]].mean() + 0.2


def test_confidence_follows_the_rows_and_columns_it_is_given():
    x = np.linspace(0, 1, 40)
    imputer = auto().fit(pd.DataFrame({"x": x, "y": 2 * x, "same": 1.0}))
    new = pd.DataFrame(
        {"y": [np.nan, np.inf, np.nan], "same": np.nan, "x": [0.5, np.nan, np.nan]}, index=[7, 7, 9]
    )
    chances = imputer.confidence(new)
    assert chances.index.equals(new.index)
    assert chances.notna().to_dict("list") == {
        "y": [True, False, True],
        "same": [False] * 3,
        "x": [False, True, True],
    }
    assert imputer.confidence(new.iloc[:1]).equals(chances.iloc[:1])
    assert np.array_equal(imputer.confidence([[0.5, None, 1.0]])[0, 1], chances.iloc[0, 0])


@pytest.mark.parametrize("tolerance", [0, -1, np.nan, "wide"])
def test_a_senseless_tolerance_is_refused(tolerance):
    _, holed, imputer = mixed()
    with pytest.raises(ImputeError, match="tolerance must be a positive number"):
        imputer.confidence(holed, tolerance)


def test_a_column_that_is_nearly_all_gaps_gets_its_best_line():
    x = np.random.default_rng(0).normal(size=(8, 1000))
    true = numbers(*x, x.sum(axis=0))
    holed = hide(true, 0.95, columns=8)
    imputer = auto().fit(holed)
    filled = imputer.transform(holed)
    assert np.median(np.abs(filled.cells - true.cells)[:, 8]) < 0.01
    assert np.array_equal(imputer.transform(holed.take([3])).cells[0], filled.cells[3])


def test_faint_signals_in_many_columns_add_up():
    random = np.random.default_rng(0)
    factor = random.normal(size=300)
    true = numbers(factor, *(factor + 6 * random.normal(size=(150, 300))))
    holed = hide(true, 0.3, columns=0)
    # The 63 other columns of one group leave 0.6, even with their true coefficients.
    assert errors(true, holed, auto(columns="x0").fit_transform(holed))[0] < 0.55


def test_columns_that_go_missing_together_do_not_vouch_for_each_other():
    x, noise, other = np.random.default_rng(0).normal(size=(3, 800))
    true = numbers(x, x + noise / 10, x + other)
    holed = true.with_cells(np.where((np.arange(800) < 300)[:, None] & [1, 1, 0], np.nan, true.cells))
    imputer = auto().fit(holed)
    assert imputer.summary_.training.errors["x0"][0] == pytest.approx(0.5**0.5, rel=0.12)
    assert np.nanmean(imputer.confidence(holed).cells[:, 0]) < 0.4


def test_the_estimate_is_for_rows_like_those_with_gaps():
    random = np.random.default_rng(0)
    x = random.uniform(0, 1, 3000)
    true = numbers(x, x**3 * random.normal(size=3000))
    holed = numbers(x, np.where(random.random(3000) < 0.9 * x**2, np.nan, true.cells[:, 1]))
    imputer = auto().fit(holed)
    actual = errors(true, holed, imputer.transform(holed))[1]
    assert imputer.summary_.training.errors["x1"][0] == pytest.approx(actual, rel=0.15)


def test_copies_of_a_heavy_tailed_column_keep_the_mixtures_finite():
    x = np.random.default_rng(0).standard_cauchy(150) ** 3
    imputer = auto().fit(hide(numbers(*[x] * 60), 0.3))
    assert np.isfinite(list(imputer.summary_.training.errors.values())).all()


@pytest.mark.parametrize("together", [False, True])
def test_a_near_twin_lends_its_values(together):
    random = np.random.default_rng(0)
    true = numbers(*(random.normal(size=(8, 300)).repeat(3, axis=1) + random.normal(0, 0.05, (8, 900))))
    holed = hide(true, 0.1)
    if together:  # only two columns are left to know a twin by
        holed = true.with_cells(np.where(holed.gaps[:, :1] & (np.arange(8) < 6), np.nan, true.cells))
    imputer = auto().fit(holed)
    actual = errors(true, holed, imputer.transform(holed))[0]
    assert actual < (1.05 if together else 0.3)
    assert not together or imputer.summary_.training.errors["x0"][0] == pytest.approx(actual, rel=0.2)

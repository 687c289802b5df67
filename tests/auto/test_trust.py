import numpy as np
import pandas as pd
import pytest

from tests.auto.frames import auto, fill, hide, hourly, panel, rmse


def claimed_over_true(truth, holed, name):
    imputer, hidden = auto().fit(holed), holed[name].isna()
    return imputer.summary_.training.errors[name][0] / rmse(
        imputer.transform(holed)[name][hidden], truth[name][hidden]
    )


@pytest.mark.parametrize("others", [3, 25])
def test_a_block_of_gaps_in_a_wide_table(others):
    random = np.random.default_rng(0)
    truth = pd.DataFrame(random.normal(size=(400, 1)) + 0.1 * random.normal(size=(400, 5))).add_prefix("item")
    truth = truth.assign(**{f"q{number}": random.choice(list("abcde"), 400) for number in range(others)})
    holed, hidden = hide(truth, truth.columns[:5], 0.3)
    assert claimed_over_true(truth, holed, "item1") == pytest.approx(1, abs=0.2)
    assert auto().fit(holed).confidence(holed).item1[hidden].mean() < 0.35


@pytest.mark.parametrize("copies", [2, 6])
def test_repeated_rows(copies):
    random = np.random.default_rng(0)
    truth = pd.DataFrame(random.normal(size=(400, 4))).add_prefix("x")
    holed = truth.mask(random.random(truth.shape) < 0.2)
    truth, holed = (pd.concat([frame] * copies, ignore_index=True) for frame in (truth, holed))
    assert claimed_over_true(truth, holed, "x0") == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("timed", [False, True])
def test_entities_that_lack_a_column_on_all_their_rows(timed):
    truth = panel(200, 8)
    truth["size"] = np.random.default_rng(5).normal(size=200).repeat(8) + 0.01 * truth.x
    truth = truth if timed else truth.drop(columns="when")
    holed, hidden = hide(truth, ["y"], 0.3, run=8)
    assert claimed_over_true(truth, holed, "y") == pytest.approx(1, abs=0.2)
    assert auto().fit(holed).confidence(holed).y[hidden].mean() < 0.3


@pytest.mark.parametrize("run", [1, 30])
def test_short_and_long_gaps_in_a_series(run):
    truth = hourly(4000)
    assert claimed_over_true(truth, hide(truth, ["value"], run=run)[0], "value") == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("key", ["day", "site"])
def test_a_mean_without_the_cell_does_not_give_the_cell_away(key):
    random = np.random.default_rng(0)
    level = random.normal(size=20).repeat(100)
    truth = pd.DataFrame(
        {"x": level + random.normal(size=2000), "event": level / 4 + 4.0 * (random.random(2000) < 0.1)}
    )
    truth["event"] += random.normal(0, 0.01, 2000)
    truth[key] = np.arange(2000) if key == "day" else np.repeat(list("abcdefghijklmnopqrst"), 100)
    assert claimed_over_true(truth, hide(truth, ["event"], 0.3)[0], "event") == pytest.approx(1, abs=0.15)


def test_confidence_falls_with_the_distance_to_a_neighbour():
    truth = hourly(4000)
    holed, long = hide(truth, ["value"], 0.15, run=80)
    holed, single = hide(holed, ["value"], 0.1, seed=2)
    imputer = auto().fit(holed)
    said = imputer.confidence(holed, 0.1).value
    right = (imputer.transform(holed).value - truth.value).abs() <= 0.1 * truth.value.std()
    for cells in (long, single & ~long):
        assert said[cells].mean() == pytest.approx(right[cells].mean(), abs=0.1)
    assert said[long].mean() < said[single & ~long].mean() - 0.3


def test_a_deduced_cell_is_sure():
    truth = pd.DataFrame(
        np.random.default_rng(0).integers(0, 500, (300, 2)), columns=["net", "tax"], dtype=float
    )
    holed, hidden = hide(truth.assign(total=truth.net + truth.tax), ["total"])
    imputer = auto().fit(holed)
    assert imputer.summary_.training.errors["total"][0] == 0
    assert imputer.confidence(holed).total[hidden].min() > 0.99


def patients():
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"sex": random.choice(["f", "m"], 400), "age": random.integers(5, 80, 400)})
    frame["births"] = pd.Series(random.poisson(1.5, 400)).where(frame.sex == "f")
    frame["income"] = pd.Series(random.normal(40, 9, 400)).where(frame.age >= 18)
    return hide(frame.assign(weight=random.normal(70, 9, 400)), ["weight"])[0]


def test_a_gap_that_may_not_apply_is_filled_and_named_but_not_vouched_for():
    frame = patients()
    with pytest.warns(UserWarning, match="not applicable") as caught:
        imputer = auto().fit(frame)
    assert len(caught) == 2
    assert imputer.summary_.training.inapplicable == {"births": "sex = m", "income": "age < 18"}
    assert list(imputer.summary_.training.errors) == ["weight"]
    assert imputer.transform(frame).notna().all().all()
    assert imputer.confidence(frame).notna().sum().to_dict() == {
        "sex": 0,
        "age": 0,
        "births": 0,
        "income": 0,
        "weight": frame.weight.isna().sum(),
    }


def test_one_of_a_few_entities_that_lacks_a_column_is_like_no_other():
    truth = panel(4, 150)
    with pytest.warns(UserWarning, match="who = e2"):
        assert auto().fit(truth.assign(y=truth.y.mask(truth.who == "e2"))).summary_.training.errors == {}


@pytest.mark.parametrize("seed", range(4))
def test_gaps_that_grow_likelier_with_another_column_are_ordinary(seed):
    random = np.random.default_rng(seed)
    x = random.normal(size=1000)
    y = pd.Series(x + random.normal(size=1000)).mask(random.random(1000) < 1 / (1 + np.exp(1 - 2.5 * x)))
    assert auto().fit(pd.DataFrame({"x": x, "y": y})).summary_.training.inapplicable == {}


def test_one_switch_leaves_such_gaps():
    frame = patients()
    frame.loc[(frame.sex == "f").idxmax(), "births"] = np.nan
    filled = fill(frame, inapplicable="leave")
    assert filled.births.isna().equals(frame.sex == "m")
    assert filled.income.isna().equals(frame.age < 18)
    assert filled.weight.notna().all()

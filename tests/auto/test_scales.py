import numpy as np
import pandas as pd
import pytest

from tests.auto.frames import auto, error, fill, hide


def test_an_amount_keeps_the_magnitude_of_its_row():
    random = np.random.default_rng(0)
    truth = pd.DataFrame(random.lognormal(10, 3, (300, 1)) * random.lognormal(0, 0.1, (300, 6)))
    hidden = random.random(truth.shape) < 0.15
    assert np.quantile(np.abs(np.log(fill(truth.mask(hidden)) / truth)).to_numpy()[hidden], 0.97) < np.log(
        1.5
    )


def test_a_skewed_amount_that_nothing_predicts_gets_its_mean_and_not_its_median():
    random = np.random.default_rng(0)
    truth = pd.DataFrame({"x": random.normal(size=3000), "amount": random.lognormal(0, 1.3, 3000)})
    holed, hidden = hide(truth, ["amount"])
    assert fill(holed).amount[hidden].mean() == pytest.approx(truth.amount.mean(), rel=0.15)


def test_zero_is_filled_where_it_is_likelier_than_not():
    random = np.random.default_rng(0)
    rich = random.uniform(size=2000)
    truth = pd.DataFrame(
        {"rich": rich, "pool": (random.uniform(size=2000) < rich**3) * random.normal(50, 8, 2000)}
    )
    holed, hidden = hide(truth, ["pool"])
    filled = fill(holed).pool
    assert (filled[hidden & (rich < 0.7)] == 0).mean() > 0.97
    assert (filled[hidden & (rich > 0.9)] > 20).mean() > 0.9


def test_mean_fills_are_not_rounded_and_have_less_error():
    random = np.random.default_rng(0)
    x = random.normal(size=1000)
    truth = pd.DataFrame({"x": x, "doors": np.where(x + random.normal(size=1000) > 0, 5.0, 3.0)})
    holed = hide(truth, ["doors"])[0]
    assert set(fill(holed).doors) == {3, 5}
    assert error(truth, holed, "doors", fills="mean") < 0.9 * error(truth, holed, "doors")


def test_a_lone_column_gets_a_value_like_its_own():
    assert fill(pd.DataFrame({"doors": [3.0, 5, 5] * 9 + [None]})).doors.iloc[-1] == 5


@pytest.mark.parametrize(("net", "follows"), [(5000.0, True), (999.0, False)])
def test_a_sum_follows_from_a_far_value_but_not_from_a_code(net, follows):
    frame = pd.DataFrame(
        np.random.default_rng(0).normal([100, 20], [9, 3], (300, 2)).round(2), columns=["net", "tax"]
    )
    imputer = auto().fit(frame.assign(total=(frame.net + frame.tax).round(2)))
    total = imputer.transform(pd.DataFrame({"net": [net], "tax": [21.5], "total": [np.nan]})).total[0]
    assert total == net + 21.5 if follows else total < 200


def test_an_entity_without_a_value_gets_the_same_in_all_its_rows():
    random = np.random.default_rng(0)
    height = random.normal(170, 9, 150).round().repeat(6)
    truth = pd.DataFrame(
        {"patient": np.arange(150).repeat(6), "height": height, "sex": np.where(height > 170, "m", "f")}
    )
    truth["weight"] = height - 100 + random.normal(0, 6, 900)
    filled = fill(hide(truth, ["height", "sex"], run=6)[0])
    assert (filled.groupby("patient")[["height", "sex"]].nunique() == 1).all().all()


def test_none_turns_off_the_search_for_rules_but_not_those_that_are_stated():
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 99, (80, 2)), columns=["net", "tax"])
    frame["total"] = frame.net + frame.tax
    assert auto(rules=["none", "tax >= 0"]).fit(frame).summary_.training.rules == ("tax >= 0",)
    assert auto().fit(frame).summary_.training.rules == ("total = net + tax",)

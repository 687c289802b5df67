"""A key that determines a column gives its cells, and the fills of a row name one and the same thing."""

import numpy as np
import pandas as pd
import pytest

from tests.rules.tables import fill, holed, money, together
from weka_impute import AutoImputer


def cities(key=str, count=300, each=10):
    rng = np.random.default_rng(0)
    city = rng.permutation(np.repeat(np.arange(count), each))
    state = rng.integers(0, 20, count)[city]
    truth = pd.DataFrame({"city": list(map(key, city)), "state": [f"s{at}" for at in state]})
    return truth.assign(
        zone=[f"z{at % 4}" for at in state], tax=money(rng, count)[city], x=rng.normal(size=len(city))
    )


@pytest.mark.parametrize("key", ["c{}".format, int, float])
def test_a_key_gives_its_columns(key):
    truth = cities(key)
    filled, rules = fill(together(truth, ["state", "zone", "tax"]))
    assert filled[["state", "zone", "tax"]].equals(truth[["state", "zone", "tax"]])
    assert rules == ("city determines state, tax", "state determines zone")


@pytest.mark.parametrize("key", ["c{}".format, float])
def test_a_missing_key_agrees_with_its_columns(key):
    truth = cities(key)
    gappy = holed(truth)
    filled, _ = fill(gappy)
    columns = ["city", "state", "zone", "tax"]
    assert len(filled[columns].merge(truth[columns].drop_duplicates())) == len(truth)
    assert (filled.city == truth.city)[
        gappy.city.isna() & gappy.tax.notna() & gappy.state.notna()
    ].mean() > 0.98


def test_a_few_typing_errors_are_outvoted():
    truth = cities("c{}".format)
    typed = truth.assign(tax=truth.tax.mask(np.arange(len(truth)) % 70 == 0, 12.34))
    gappy = together(typed, ["tax"])
    assert (fill(gappy)[0].tax == truth.tax)[gappy.tax.isna()].all()


def test_a_key_with_many_values_is_left_to_the_model():
    truth = cities("c{}".format, each=20)
    other = truth.index < 60
    truth.loc[other, "city"], truth.loc[other, "tax"] = "other", np.where(truth.x[other] > 0.4, 60.0, 5.0)
    imputer = AutoImputer().fit(together(truth, ["tax"]))
    new = truth[other].assign(tax=np.nan)
    assert imputer.transform(new).tax.nunique() > 1


def test_two_columns_make_a_key():
    rng = np.random.default_rng(0)
    start, end = rng.integers(0, 15, (2, 3000))
    distance = rng.integers(100, 3000, (15, 15))[start, end] * 1.0
    truth = pd.DataFrame(
        {"start": [f"p{at}" for at in start], "end": [f"p{at}" for at in end], "km": distance}
    )
    filled, rules = fill(together(truth, ["km"]))
    assert "start, end determines km" in rules
    assert filled.km.equals(truth.km)


def test_an_unknown_key_is_still_filled():
    truth = cities("c{}".format)
    filled = (
        AutoImputer().fit(holed(truth)).transform(truth.head(3).assign(city="new", zone=None, tax=np.nan))
    )
    assert filled.zone.tolist() == truth.zone[:3].tolist()
    assert filled.tax.between(truth.tax.min(), truth.tax.max()).all()


def test_the_estimate_leaves_the_row_itself_out():
    truth = cities("c{}".format, count=1000, each=2)[["city", "tax", "x"]]
    gappy = together(truth, ["tax"], 0.3)
    imputer = AutoImputer().fit(gappy)
    error = np.sqrt(((imputer.transform(gappy).tax - truth.tax)[gappy.tax.isna()] ** 2).mean())
    assert 0.7 < imputer.summary_.training.errors["tax"][0] / error < 1.4


def test_copies_of_rows_are_no_rule():
    once = holed(pd.DataFrame(np.random.default_rng(0).normal(size=(200, 4))))
    assert fill(pd.concat([once] * 3, ignore_index=True))[1] == ()


def test_a_total_that_gives_its_shop_away_is_used_but_not_named():
    rng = np.random.default_rng(0)
    shop, count = rng.integers(0, 8, 600), rng.integers(1, 12, 600) * 1.0
    price = money(rng, 8)[shop]
    truth = pd.DataFrame({"shop": [f"s{at}" for at in shop], "price": price, "count": count})
    truth["total"] = (price * count).round(2)
    filled, rules = fill(together(truth, ["shop", "price", "count"], 0.1))
    assert rules == ("shop determines price", "total = price * count")
    assert (filled.shop == truth.shop).mean() > 0.99


def test_a_code_names_all_of_its_dummies():
    code = np.random.default_rng(0).integers(1, 4, 500) * 1.0
    truth = pd.DataFrame({"code": code, **{f"is{at}": (code == at) * 1.0 for at in (1, 2, 3)}})
    assert "code determines is1, is2, is3" in fill(holed(truth, 0.1))[1]

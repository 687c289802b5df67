"""Formulas are found with nothing declared, give their cells, and hold in every filled row."""

import numpy as np
import pandas as pd
import pytest

from tests.rules.tables import FORMULAS, days, fill, formula_table, holed, money
from weka_impute import AutoImputer

# Other forms of the same formula, which are as short.
ALSO = {
    "paid = price * (1 - discount)": "paid = price - price * discount",
    "pressure = high / 3 + 2 * low / 3": "low = 1.5 * pressure - 0.5 * high",
}
# Columns that a coarse result gives only roughly, with the largest miss in standard deviations.
NARROWED = {"seen": 0.9, "high": 0.15, "low": 0.1}


def numbers(frame):
    """With dates in days."""
    return frame.apply(
        lambda c: (c - pd.Timestamp("2020")) / pd.Timedelta("1D") if c.dtype.kind == "M" else c
    )


@pytest.mark.parametrize("text", FORMULAS)
def test_a_formula_is_named_and_gives_a_lone_gap(text):
    truth = formula_table(text)
    gappy = holed(truth)
    filled, rules = fill(gappy)
    assert text in rules or ALSO.get(text) in rules
    truth, gaps = numbers(truth.drop(columns="other")), gappy.drop(columns="other").isna()
    misses = (numbers(filled[truth.columns]) - truth).abs() / truth.std()
    lone = misses[gaps][gaps.sum(axis=1) == 1]
    assert (lone.max() < [NARROWED.get(name, 0.05) for name in lone]).all()


@pytest.mark.parametrize("text", FORMULAS)
@pytest.mark.filterwarnings("error::weka_impute.errors.ImputeWarning")
def test_the_filled_table_obeys_its_formula(text):
    """Stated for the filled table, the formula would warn of any row that breaks it."""
    filled, _ = fill(holed(formula_table(text, 500), 0.15))
    imputer = AutoImputer(rules=[text], columns=["other"]).fit(filled)
    assert imputer.summary_.training.rules[0] == text


@pytest.mark.parametrize("fills", ["plausible", "mean"])
def test_several_gaps_in_one_sum_agree(fills):
    filled, _ = fill(holed(formula_table("total = net + tax - discount"), 0.35), fills=fills)
    assert (filled.net + filled.tax - filled.discount - filled.total).abs().max() < 1e-9
    assert (filled.drop(columns="other") > 0).mean().min() > 0.995
    assert filled.net.equals(filled.net.round(2)) == (fills == "plausible")


def test_a_count_is_chosen_that_divides_the_amount():
    filled, _ = fill(holed(formula_table("amount = price * count"), 0.25))
    assert (filled["count"] % 1 == 0).all()
    assert filled.price.equals(filled.price.round(2))
    assert ((filled.price * filled["count"] - filled.amount).abs() < 1e-9).mean() > 0.995


def test_deductions_chain_and_leave_the_observed_range():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame({"price": money(rng, 300), "count": rng.integers(1, 9, 300), "fee": money(rng, 300)})
    truth["net"] = (truth.price * truth["count"]).round(2)
    truth["total"] = (truth.net + truth.fee).round(2)
    imputer = AutoImputer().fit(holed(truth, 0.1))
    new = pd.DataFrame([[300.1, 12, 0.2, np.nan, np.nan]], columns=truth.columns)
    assert imputer.transform(new).iloc[0, 3:].tolist() == [3601.2, 3601.4]


def test_a_rounded_rate_is_found_beside_the_sum_of_its_columns():
    truth = formula_table("amount = price * count")
    truth["tax"] = (0.19 * truth.amount).round(2)
    filled, rules = fill(holed(truth.assign(gross=(truth.amount + truth.tax).round(2))))
    assert len(rules) == 3
    assert (filled.tax - 0.19 * filled.amount).abs().max() < 0.0051


def test_typing_errors_hide_no_formula_and_stay_as_they_are():
    truth = formula_table("total = net + tax - discount")
    typed = truth.copy()
    typed.loc[::50, "total"] += 90
    gappy = holed(typed)
    filled, rules = fill(gappy)
    assert rules == ("total = net + tax - discount",)
    assert filled.where(gappy.notna()).equals(gappy)
    lone = gappy.total.isna() & (gappy.isna().sum(axis=1) == 1)
    assert filled.total[lone].equals(truth.total[lone])


@pytest.mark.filterwarnings("ignore:Never observed")
def test_a_zero_that_stands_for_unknown_deduces_nothing():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame({"price": money(rng, 600, 11).round(), "area": rng.normal(120, 25, 600).round()})
    truth["rate"] = (truth.price / truth.area).round(2)
    truth.loc[:99, ["area", "rate"]] = np.nan, 0
    filled, rules = fill(holed(truth))
    assert "rate = price / area" in rules
    assert filled.price.min() > 1000


def test_equations_that_depend_on_each_other_are_solved_together():
    rng = np.random.default_rng(0)
    a, b = rng.normal(50, 10, (2, 400))
    truth = pd.DataFrame({"a": a, "b": b, "mean": (a + b) / 2, "gap": a - b, "over": a - (a + b) / 2})
    gappy = holed(truth.astype(np.float32), 0.3)
    filled, rules = fill(gappy)
    assert len(rules) == 3
    assert (filled - truth)[gappy.notna().sum(axis=1) >= 3].abs().max(axis=None) < 0.01


def test_a_long_sum_needs_few_complete_rows():
    months = pd.DataFrame(np.random.default_rng(0).gamma(4, 20, (600, 14)).round(1)).add_prefix("m")
    filled, rules = fill(holed(months.assign(total=months.sum(axis=1).round(1)), 0.25))
    assert rules == (f"total = {' + '.join(months.columns)}",)
    assert np.allclose(filled[months.columns].sum(axis=1), filled.total)


def test_a_formula_is_found_among_many_columns():
    rng = np.random.default_rng(0)
    truth = pd.DataFrame(rng.normal(size=(500, 80)).round(2)).add_prefix("x").assign(start=days(rng, 500))
    truth["x7"], truth["x30"] = (truth.x20 + truth.x55).round(2), rng.integers(1, 9, 500) * 1.0
    truth["end"] = truth.start + pd.to_timedelta(truth.x30, "D")
    assert set(fill(holed(truth), columns=["x7"])[1]) == {"x7 = x20 + x55", "end = x30 + start"}


def test_the_estimated_error_counts_the_deduced_cells():
    truth = formula_table("total = net + tax - discount")
    gappy = holed(truth)
    imputer = AutoImputer().fit(gappy)
    error = np.sqrt(((imputer.transform(gappy) - truth).tax[gappy.tax.isna()] ** 2).mean())
    assert 0.7 < imputer.summary_.training.errors["tax"][0] / error < 1.4


def test_a_small_offset_is_not_taken_for_a_rate():
    start = np.arange(1916.0, 2016)
    imputer = AutoImputer().fit(holed(pd.DataFrame({"start": start, "end": start + 1}), 0.1))
    assert imputer.summary_.training.rules == ("end = start + 1",)
    assert imputer.transform({"start": 900.0, "end": None})["end"] == 901


@pytest.mark.parametrize(("differing", "is_found"), [(2, True), (14, False)])
def test_rows_of_zeros_excuse_no_exceptions(differing, is_found):
    rng = np.random.default_rng(0)
    sentence = np.append(rng.gamma(4, 5, 120).round(1), np.zeros(1400))
    served = sentence.copy()
    served[:differing] *= 2
    _, rules = fill(holed(pd.DataFrame({"sentence": sentence, "served": served}), 0.03))
    assert ("served = sentence" in rules) == is_found

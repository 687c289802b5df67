"""Typing errors and missing-value codes are found, kept and named, and teach our own methods nothing."""

import numpy as np
import pandas as pd
import pytest

from weka_impute import EMImputer, MeanModeImputer, from_bytes, methods
from weka_impute.io.containers import to_table
from weka_impute.learners.outliers import Fences, wild_cells

ROWS = 600
OURS = [name for name, kind in methods().items() if not (kind.weka_scheme or kind.published)]
BULKS = {
    "bell": lambda random: random.normal(100, 10, ROWS),
    "age": lambda random: random.integers(18, 86, ROWS) * 1.0,
    "answer": lambda random: random.integers(1, 6, ROWS) * 1.0,
    "amount": lambda random: random.lognormal(10, 0.8, ROWS).round(),
    "population": lambda random: random.lognormal(15, 2.5, ROWS).round(),
    "count": lambda random: random.negative_binomial(0.3, 0.05, ROWS) * 1.0,
    "mostly zero": lambda random: random.lognormal(4, 1, ROWS).round(2) * (random.random(ROWS) < 0.08),
    "two clusters": lambda random: random.normal(10, 1, ROWS) + 300 * (random.random(ROWS) < 0.04),
    "prices": lambda random: random.choice([9.99, 19.99, 49.99, 99.99], ROWS),
}


def wild_rows(**columns):
    return np.flatnonzero(wild_cells(to_table(pd.DataFrame(columns))).any(axis=1)).tolist()


@pytest.mark.parametrize("bulk", BULKS)
def test_a_long_tail_or_a_second_cluster_is_not_wild(bulk):
    assert [wild_rows(x=BULKS[bulk](np.random.default_rng(seed))) for seed in range(20)] == [[]] * 20


@pytest.mark.parametrize(
    ("bulk", "values"),
    [
        ("bell", [999999]),
        ("bell", [1043.0, -1e12]),
        ("bell", [-200] * 150),
        ("age", [99] * 20),
        ("age", [999, 998] * 9),
        ("age", [-1] * 12),
        ("answer", [9] * 15),
        ("answer", [55]),
        ("amount", [-999] * 5),
        ("mostly zero", [9999999]),
    ],
)
def test_typing_errors_and_codes_are_wild(bulk, values):
    column = BULKS[bulk](np.random.default_rng(0))
    column[: len(values)] = values
    assert wild_rows(x=column) == list(range(len(values)))


def test_a_row_that_is_extreme_in_several_columns_or_has_a_label_of_its_own_is_true():
    length = np.append([160, 170], np.random.default_rng(0).normal(20, 2, ROWS))
    assert wild_rows(length=length) == [0, 1]
    assert wild_rows(length=length, mass=length**3) == []
    assert wild_rows(length=length, kind=np.where(length > 100, "whale", "fish")) == []


@pytest.fixture
def holed():
    random = np.random.default_rng(0)
    x = random.normal(50, 10, 200)
    frame = pd.DataFrame({"x": x, "y": 2 * x + random.normal(0, 3, 200), "z": random.normal(size=200)})
    frame.loc[10::5, "y"] = np.nan
    return frame


@pytest.mark.parametrize("name", OURS)
def test_wild_cells_are_kept_and_teach_as_little_as_gaps(name, holed):
    wild, blank = holed.copy(), holed.copy()
    for row, column, value in [(0, "y", 999999), (1, "x", -1e9), (10, "x", 5120.5)]:
        wild.loc[row, column], blank.loc[row, column] = value, np.nan
    expected = methods()[name]().fit_transform(blank).where(wild.isna(), wild)
    pd.testing.assert_frame_equal(methods()[name]().fit_transform(wild), expected)


def test_a_saved_model_screens_a_later_batch_and_names_the_cell(holed):
    imputer = from_bytes(EMImputer().fit(holed).to_bytes())
    batch = pd.DataFrame({"x": [-999, np.nan], "y": np.nan, "z": 0.0})
    assert imputer.transform(batch).y.nunique() == 1
    assert "'x' (1 cell: -999). They are kept, and nothing is learnt" in str(imputer.summarize(batch))


def test_a_plain_mean_stays_one_and_the_summary_gives_the_remedy(holed):
    holed.loc[0, "y"] = 999999
    imputer = MeanModeImputer()
    assert imputer.fit_transform(holed).y[10] == pytest.approx(holed.y.mean())
    remedy = "they move the fills. To have them filled, name them as gaps: na_values={'y': '999999'}"
    assert remedy in str(imputer.summary_)
    assert MeanModeImputer(na_values={"y": "999999"}).fit_transform(holed).y[0] < 200


@pytest.mark.parametrize("bulk", BULKS)
def test_the_quick_look_passes_no_column_with_a_wild_cell(bulk):
    cells = np.tile(BULKS[bulk](np.random.default_rng(0))[:, None], 40)
    cells[:3] = np.outer([1, 1.1, 1], np.outer([-1, 1], np.geomspace(5, 1e9, 20))).round()
    cells[:9, :4] = [-1, 9, 99, -200]
    table, ranges = to_table(cells), np.column_stack([cells.min(axis=0), cells.max(axis=0)])
    has_wild = wild_cells(table).any(axis=0)
    assert has_wild.any()
    assert np.isfinite(Fences.fit(table, ranges=ranges).limits[2, has_wild]).all()


def test_a_few_far_values_that_lie_close_together_are_true():
    bulk = np.random.default_rng(0).normal(10, 1, ROWS)
    assert wild_rows(x=np.append([310, 295, 330], bulk)) == []
    assert wild_rows(x=np.append([1010, 995, 1130], bulk)) == [0, 1, 2]  # a lost decimal point


def test_a_giant_is_believed_where_its_other_cells_are_gaps():
    length = np.append([160, 190], np.random.default_rng(0).normal(20, 2, ROWS))
    assert wild_rows(length=length, mass=np.append(np.nan, length[1:] ** 3)) == []


@pytest.mark.parametrize("name", ["meter", "day"])
def test_a_column_that_drifts_may_go_on_in_a_later_batch(name):
    random = np.random.default_rng(0)
    x = np.arange(100.0)
    frame = pd.DataFrame({name: x, "y": 2 * x + random.normal(size=100), "z": random.normal(size=100)})
    imputer = EMImputer().fit(frame.sample(frac=1, random_state=0) if name == "day" else frame)
    batch = pd.DataFrame({name: [700, 999999, 50, 700], "y": [np.nan] * 3 + [999], "z": [0, 0, 50, 0]})
    assert imputer.transform(batch).y[0] == frame.y.max()
    wild = imputer.summarize(batch).wild
    assert {column: odd.values for column, odd in wild.items()} == {
        name: ("999999",),
        "y": ("999",),
        "z": ("50",),
    }


def test_a_trusted_column_has_no_wild_cells(holed):
    holed.loc[0, "x"] = 5000
    assert "If they are real, fit with trust=['x']" in str(EMImputer().fit(holed).summary_)
    trusting = from_bytes(EMImputer(trust=["x"]).fit(holed).to_bytes())
    assert not trusting.summarize(holed).wild
    assert not trusting.transform(holed).equals(EMImputer().fit_transform(holed))

import numpy as np
import pandas as pd
import pytest

from benchmarks.designs import DESIGNS, schools
from tests.support import SAMPLES, table_of
from weka_impute import DrawsOnly, draw, read
from weka_impute.errors import ImputeError
from weka_impute.imputers.auto import AutoImputer
from weka_impute.imputers.base import drawing
from weka_impute.loading import from_bytes


@pytest.fixture(scope="module")
def labor():
    return read(SAMPLES / "labor.arff")


def stacked(tables):
    return np.array([table.cells for table in tables])


def assert_filled(table, draws):
    for drawn in draws:
        assert np.array_equal(drawn.cells[~table.gaps], table.cells[~table.gaps])
        assert np.isfinite(drawn.cells[table.gaps]).all()


def test_gaps_are_filled_and_nothing_else_changes(labor):
    assert_filled(labor, draw(labor, 2))


def test_draws_differ_by_number_and_seed_but_not_by_count_or_threads(labor):
    three = stacked(draw(labor, 3, n_jobs=1))
    assert (three[0] != three[1]).sum() > labor.gaps.sum() / 4
    assert np.array_equal(stacked(draw(labor, 4, n_jobs=3))[:3], three)
    assert not np.array_equal(stacked(draw(labor, 1, random_state=1)), three[:1])


def test_the_call_the_imputer_and_its_saved_model_give_the_same_draws(labor):
    fitted, expected = AutoImputer(random_state=3).fit(labor), stacked(draw(labor, 2, random_state=3))
    assert np.array_equal(stacked(fitted.draw(labor, 2)), expected)
    assert np.array_equal(stacked(from_bytes(fitted.to_bytes()).draw(labor, 2)), expected)


@pytest.mark.parametrize("gaps_at_fit", [0, 10])
def test_a_row_depends_on_its_position_and_not_on_other_rows(gaps_at_fit):
    rows = np.random.default_rng(0).normal(size=(80, 3)).cumsum(axis=1)
    train, batch = rows[:60], rows[60:]
    train[:gaps_at_fit, 0] = batch[:5, 0] = batch[5:, 1:] = np.nan
    batch[6:] = batch[5]
    fitted = DrawsOnly().fit(train)
    whole = np.array(fitted.draw(batch, 2))
    assert np.array_equal(fitted.draw(batch[:1], 2), whole[:, :1])
    assert np.array_equal(fitted.draw(batch[:7], 2), whole[:, :7])
    assert len(np.unique(whole[0, 5:], axis=0)) > 5


def test_a_frame_keeps_its_types_and_index():
    frame = pd.DataFrame(
        {
            "count": pd.array([1, 5, None, 9], dtype="Int64"),
            "grade": pd.Categorical(["a", None, "b", "a"]),
            "day": pd.to_datetime(["2020-01-01", "2020-03-01", "2021-01-01", None]),
        },
        index=[7, 7, 8, 9],
    )
    for drawn in draw(frame, 2):
        assert drawn.dtypes.equals(frame.dtypes)
        assert drawn.index.equals(frame.index)
        assert drawn.notna().all(axis=None)


@pytest.fixture
def with_class():
    x, noise = np.random.default_rng(0).normal(size=(2, 400))
    y = x + 0.3 * noise
    x[:100] = y[100:120] = np.nan
    return table_of(1, x=x.tolist(), y=y.tolist())


@pytest.mark.parametrize("saved", [False, True])
def test_the_class_informs_the_draws_and_is_drawn_itself(with_class, saved):
    fitted = AutoImputer().fit(with_class)
    (drawn,) = (from_bytes(fitted.to_bytes()) if saved else fitted).draw(with_class, 1)
    assert np.corrcoef(drawn.cells[:120].T)[0, 1] > 0.85
    assert drawn.class_index == 1
    assert fitted.transform(with_class).gaps.sum() == 20


def test_an_ignored_class_is_left_out(with_class):
    cells = stacked(draw(with_class, 4, ignore="y"))
    assert abs(np.corrcoef(np.vstack(cells[:, :100]).T)[0, 1]) < 0.2
    assert np.isnan(cells).sum() == 4 * 20


def test_a_later_batch_may_lack_the_class(with_class):
    batch = with_class.select([0])
    assert_filled(batch, DrawsOnly().fit(with_class).draw(batch, 1))


@pytest.mark.parametrize(
    "columns",
    [
        {"x": [1, 2, None, 7]},
        {"x": [1, None], "y": [None, 2]},
        {"x": [1, 2, None, None], "y": [None, None, "a", "b"]},
        {"x": [1, 2, 3, None], "y": [2, 4, 6, None], "same": [5, None, 5, 5]},
        {"x": [1, np.inf, 3, None, 2], "y": [2, 4, None, 1, -np.inf]},
        {"x": [1e300, -1e300, None, 3e299], "y": [1e-300, None, 3e-300, 2e-300]},
        {"x": [1, 2], "y": [3, 4]},
        {"x": [], "y": []},
        {f"c{k}": [None if (k + row) % 4 == 0 else k * row % 7 for row in range(8)] for k in range(120)},
    ],
    ids=["alone", "constant", "apart", "collinear", "infinite", "extreme", "no gap", "no row", "wide"],
)
@pytest.mark.filterwarnings("error")
def test_awkward_tables_are_filled(columns):
    table = table_of(**columns)
    assert_filled(table, draw(table, 1))


def test_a_lone_column_keeps_its_spread():
    (drawn,) = draw(table_of(x=[*range(100), *[None] * 100]), 1)
    assert 22 < drawn.cells[100:].std() < 36


def test_a_row_of_no_weight_gives_no_value():
    x, weights = [1, 2, 50, 60, *[None] * 30], [1, 1, 0, 0, *[1] * 30]
    assert stacked(draw(table_of(weights=weights, x=x, y=range(34)), 3))[:, 4:, 0].max() < 6


def test_a_long_table_draws_on_a_sample_that_covers_seldom_observed_columns(monkeypatch):
    monkeypatch.setattr(drawing, "_MOST_DONORS", 50)
    table = table_of(x=range(1000), rare=[3, 8, *[None] * 998])
    fitted = DrawsOnly().fit(table)
    assert len(fitted.fitted_.donors) <= 100
    assert set(stacked(fitted.draw(table, 3))[:, 2:, 1].flat) == {3, 8}


@pytest.mark.parametrize("count", [0, -1, 2.5, True, "5"])
def test_a_bad_count_is_refused(count):
    with pytest.raises(ImputeError, match="number of draws"):
        draw([[1.0], [None]], count)


@pytest.mark.parametrize("imputer", [AutoImputer, DrawsOnly])
def test_a_long_table_lends_whole_groups(monkeypatch, imputer):
    monkeypatch.setattr(drawing, "_MOST_DONORS", 300)
    frame = schools(np.random.default_rng(0), 200)
    fitted = imputer(group="school").fit(frame)
    assert np.unique(fitted.fitted_.donors.cells[:, 0], return_counts=True)[1].tolist() == [15] * 20
    assert DESIGNS["schools"].analyse(fitted.draw(frame, 1)[0])[0] > 0.24

"""Interpolation, and with it the options `time` and `group` that it shares with `auto`."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from pandas.testing import assert_frame_equal

from weka_impute import ImputeError, ImputeWarning, InterpolationImputer, from_bytes, read, write
from weka_impute.core.cluster import sampling
from weka_impute.io import incoming


def panel(entities=6, steps=40):
    """Random walks at uneven times, in shuffled rows."""
    random = np.random.default_rng(0)
    days = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(1, 4, steps).cumsum(), "D")
    frame = pd.DataFrame({"store": np.repeat(list("abcdef")[:entities], steps)})
    frame["day"] = np.tile(days, entities)
    frame["sales"] = random.normal(size=(entities, steps)).cumsum(axis=1).ravel()
    frame.loc[random.random(len(frame)) < 0.3, "sales"] = np.nan
    return frame.sample(frac=1, random_state=0).reset_index(drop=True)


def by_pandas(frame):
    def line(rows):
        series = rows.set_index("day").sales.interpolate("time", limit_direction="both")
        return series.set_axis(rows.index)

    return pd.concat([line(rows) for _, rows in frame.sort_values("day").groupby("store")]).sort_index()


@pytest.mark.parametrize("keys", [{}, {"time": "day", "group": "store"}, {"time": "2", "group": [0]}])
@pytest.mark.parametrize("index", [None, "day", ["store", "day"]])
def test_a_panel_gets_the_lines_that_pandas_draws(keys, index):
    frame = panel()
    if index and keys:
        keys = {"time": "day", "group": "store"}
    imputer = InterpolationImputer(**keys)
    filled = imputer.fit_transform(frame.set_index(index) if index else frame)
    np.testing.assert_allclose(filled.sales, by_pandas(frame))
    assert (imputer.summary_.training.time, imputer.summary_.training.group) == ("day", "store")


def test_found_keys_give_a_row_the_same_fill_alone():
    frame = panel()
    imputer = InterpolationImputer().fit(frame[:150])
    alone = pd.concat([imputer.transform(frame[row : row + 1]) for row in range(150, 240)])
    assert_frame_equal(alone, imputer.transform(frame[150:]), check_exact=True)


def test_a_label_is_the_nearer_one_and_past_only_carries_forward():
    frame = pd.DataFrame({"t": [1, 2, 8, 9], "c": ["a", None, None, "b"], "x": [0.5, None, None, 8.5]})
    assert InterpolationImputer(time="t").fit_transform(frame).c.tolist() == list("aabb")
    carried = InterpolationImputer(time="t", past_only=True).fit_transform(frame)
    assert (carried.c.tolist(), carried.x.tolist()) == (list("aaab"), [0.5, 0.5, 0.5, 8.5])


def test_a_row_with_no_time_or_no_series_gets_the_mean():
    frame = pd.DataFrame({"t": [1, 2, None, 1], "g": list("aaab"), "x": [1.5, 4.5, None, None]})
    assert InterpolationImputer(time="t", group="g").fit_transform(frame).x.tolist() == [1.5, 4.5, 3, 3]


def test_without_a_time_it_says_so():
    with pytest.warns(ImputeWarning, match="no time to go by.*time="):
        assert InterpolationImputer().fit_transform([[1.5, 7], [None, 2], [2.5, 4]])[1, 0] == 2


def test_a_later_batch_counts_only_when_a_key_is_named():
    frame = panel()
    later = pd.DataFrame({"store": "new", "day": frame.day.max(), "sales": [0.25, None, 0.75]})
    later["day"] += pd.to_timedelta([1, 2, 3], "D")
    named = InterpolationImputer(time="day", group="store").fit(frame)
    assert from_bytes(named.to_bytes()).transform(later).sales[1] == 0.5
    assert InterpolationImputer().fit(frame).transform(later).sales[1] == pytest.approx(frame.sales.mean())


def test_the_row_order_is_that_of_each_table_alone():
    imputer = InterpolationImputer(time="row").fit([[0.5], [9.5], [None]])
    assert imputer.transform([[1.5], [None], [None], [4.5]]).ravel() == pytest.approx([1.5, 2.5, 3.5, 4.5])


@pytest.mark.parametrize(
    "parts",
    [
        {"year": [2020, 2021, 2021], "month": ["Dec", "Jan", "Feb"]},
        {"date": pd.to_datetime(["2020-01-01", "2020-01-02", "2020-01-02"]), "hour": [23, 0, 1]},
        {"visit": ["week 9", "week 10", "week 11"]},
    ],
)
def test_several_columns_or_numbered_labels_make_a_time(parts):
    frame = pd.DataFrame(parts | {"x": [0.5, None, 2.5]}).iloc[[1, 2, 0]]
    assert InterpolationImputer(time=",".join(parts)).fit_transform(frame).x[1] == 1.5


def test_several_columns_make_a_group_whatever_their_numbers():
    frame = pd.DataFrame({"a": 900, "b": 2**40, "c": [1, 1, 2, 2], "t": [1, 2] * 2, "x": [1.5, None, 7.5, 8]})
    assert InterpolationImputer(time="t", group="a,b,c").fit_transform(frame).x[1] == 1.5


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time": "dya"}, "cannot find the time.*did you mean 'day'"),
        ({"time": "store"}, "labels have no order"),
        ({"time": "day,sales"}, "cannot be the time together"),
        ({"time": "day", "group": "day"}, "both the time and the group"),
        ({"time": "none", "past_only": True}, "past_only needs a time"),
    ],
)
def test_keys_that_cannot_work_are_refused(options, message):
    with pytest.raises(ImputeError, match=message):
        InterpolationImputer(**options).fit(panel())


def test_a_long_file_is_filled_as_if_read_whole_when_a_key_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(incoming, "BLOCK_BYTES", 1000)
    write(panel(steps=400), tmp_path / "in.csv")
    imputer = InterpolationImputer(time="day", group="store").fit(read(tmp_path / "in.csv").take(slice(50)))
    imputer.transform_file(tmp_path / "in.csv", tmp_path / "out.csv")
    expected = imputer.transform(read(tmp_path / "in.csv"))
    np.testing.assert_allclose(read(tmp_path / "out.csv").cells, expected.cells)


def test_dask_samples_runs_of_rows_and_fills_each_partition_as_a_batch(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 2000)
    frame = pd.DataFrame({"t": np.arange(20_000), "x": np.tile([0.5, np.nan, 1.5, 9.5], 5000)})
    lazy = dd.from_pandas(frame, 2)
    imputer = InterpolationImputer(time="t").fit(lazy)
    assert (np.diff(imputer.fitted_.model.rows.cells[:, 0]) == 1).mean() > 0.89
    assert_frame_equal(imputer.transform(lazy).compute(), frame.fillna(1.0))

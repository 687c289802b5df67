"""A frame comes back as it was, with only its gaps replaced."""

import datetime as dt
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pandas.testing import assert_frame_equal

from tests.support import table_of
from weka_impute import MeanModeImputer, read, write
from weka_impute.errors import ImputeError
from weka_impute.io.containers import restore, to_frame, to_table
from weka_impute.loading import from_bytes

LONG = 2**60 + 1


def days(*numbers, **zone):
    return [pd.Timestamp(2024, 1, number, **zone) for number in numbers]


def arrow(kind):
    return pd.ArrowDtype(kind)


# The last value of each is the fill that the first three give.
COLUMNS = [
    ([0.5, 1.0, 3.0, 1.5], "float64"),
    ([0.5, 1.0, 3.0, 1.5], "float32"),
    ([0.5, 1.0, 3.0, 1.5], "Float32"),
    ([0.5, 1.0, 3.0, 1.5], "double[pyarrow]"),
    ([0.5, 1.0, 3.0, 1.5], "Sparse[float]"),
    ([0.5, 1, 3.0, 1.5], object),
    ([1, 2, 4, 2], "Int64"),
    ([1, 2, 4, 2], "UInt8"),
    ([1, 2, 4, 2], "int32[pyarrow]"),
    ([1, 2, 4, 2], object),
    ([-LONG, LONG, 9, 3], "Int64"),
    ([2**63 - 1] * 4, "Int64"),
    ([Decimal("0.5"), Decimal(1), Decimal(3), Decimal("1.5")], object),
    ([Decimal("1.00"), Decimal("2.00"), Decimal("4.00"), Decimal("2.33")], arrow(pa.decimal128(5, 2))),
    ([True, False, True, True], object),
    ([True, False, True, True], "boolean"),
    ([True, False, True, True], "bool[pyarrow]"),
    (["b", "", "b", "b"], object),
    (["b", "NA", "b", "b"], "string[python]"),
    (["b", "a", "b", "b"], "string[pyarrow]"),
    (["b", "a", "b", "b"], "str"),
    (["b", "a", "b", "b"], arrow(pa.string())),
    (["b", "a", "b", "b"], arrow(pa.dictionary(pa.int32(), pa.string()))),
    (["M", "S", "M", "M"], pd.CategoricalDtype(["S", "M", "L"], ordered=True)),
    ([5, 3, 5, 5], "category"),
    ([1, "1", 1, 1], object),
    ([(1, 2), "a", (1, 2), (1, 2)], object),
    (days(1, 2, 6, 3), "datetime64[s]"),
    (days(1, 2, 7, 3), "datetime64[ns]"),
    (days(1, 2, 6, 3, tz="Asia/Tokyo"), "datetime64[ns, Asia/Tokyo]"),
    (days(1, 2, 6, 3, tz="Asia/Tokyo"), arrow(pa.timestamp("us", "Asia/Tokyo"))),
    (days(1, 2, 6, 3, tz="Asia/Tokyo"), object),
    ([pd.Timestamp("2024-01-01 10:00:00.123456")] * 4, "datetime64[ns]"),
    ([day.date() for day in days(1, 2, 6, 3)], object),
    ([day.date() for day in days(1, 2, 6, 3)], "date32[pyarrow]"),
    ([pd.Period(month) for month in ("2024-01", "2024-02", "2024-02", "2024-02")], "period[M]"),
    ([dt.timedelta(hours=hours) for hours in (1, 2, 6, 3)], "timedelta64[ns]"),
    ([dt.timedelta(hours=hours) for hours in (1, 2, 6, 3)], "duration[s][pyarrow]"),
    ([dt.timedelta(hours=hours) for hours in (1, 2, 6, 3)], object),
]
every_dtype = pytest.mark.parametrize(("values", "dtype"), COLUMNS, ids=[str(dtype) for _, dtype in COLUMNS])


def frame_of(values, dtype):
    return pd.DataFrame({"c": pd.Series(values, dtype=dtype), "other": np.arange(len(values))})


def fill(frame, **options):
    return MeanModeImputer(**options).fit_transform(frame)


@every_dtype
def test_a_gap_is_filled_and_the_dtype_kept(values, dtype):
    holed = frame_of([*values[:3], None], dtype)
    filled = fill(holed)
    assert_frame_equal(filled, frame_of(values, dtype), check_exact=True)
    assert_frame_equal(holed, frame_of([*values[:3], None], dtype))


@every_dtype
def test_a_row_alone_gets_the_same_value(values, dtype):
    holed = frame_of([*values[:3], None], dtype)
    alone = MeanModeImputer().fit(holed).transform(holed.iloc[3:])["c"]
    expected = pd.Timestamp(values[3]) if dtype is object and type(values[3]) is dt.date else values[3]
    assert alone.dtype == holed["c"].dtype
    assert alone.tolist() == [expected]


@every_dtype
def test_a_blanked_cell_becomes_a_gap_of_the_same_dtype(values, dtype):
    frame = frame_of(values, dtype)
    before = to_table(frame)
    cells = before.cells.copy()
    cells[3, 0] = np.nan
    blanked = restore(frame, before, before.with_cells(cells))
    assert_frame_equal(blanked[:3], frame[:3], check_exact=True)
    assert blanked["c"].isna().tolist() == [False, False, False, True]


@pytest.mark.parametrize(
    "gap", [[None], [np.nan], pd.array([None], "string")], ids=["object", "float", "text"]
)
@pytest.mark.parametrize(
    "value", [True, "a", 3, 2.5, pd.Timestamp(2024, 1, 1, tz="Asia/Tokyo"), pd.Timedelta(hours=2)], ids=repr
)
def test_a_column_of_gaps_alone_gets_the_fitted_kind_of_value_also_after_saving(value, gap):
    imputer = from_bytes(MeanModeImputer().fit(pd.DataFrame({"c": [value]})).to_bytes())
    (filled,) = imputer.transform(pd.DataFrame({"c": gap}))["c"].tolist()
    assert filled == value
    assert isinstance(filled, bool) == isinstance(value, bool)


def test_nanoseconds_are_kept():
    times = pd.to_datetime([1_700_000_000_000_000_001, None, 1_700_000_010_000_000_003], utc=True)
    filled = fill(pd.DataFrame({"t": times}))["t"]
    assert (filled[0], filled[2]) == (times[0], times[2])
    assert times[0] < filled[1] < times[2]


def test_plain_integers_and_booleans_become_nullable_to_hold_a_gap():
    frame = pd.DataFrame({"n": [LONG, 2], "b": [True, False]})
    before = to_table(frame)
    blanked = restore(frame, before, before.with_cells(np.array([before.cells[0], [np.nan, np.nan]])))
    expected = {"n": pd.array([LONG, None], "Int64"), "b": pd.array([True, None], "boolean")}
    assert_frame_equal(blanked, pd.DataFrame(expected), check_exact=True)


def test_a_removed_label_leaves_the_categories():
    frame = pd.DataFrame({"c": pd.Categorical(list("abc"), ordered=True)})
    before = to_table(frame)
    attribute = replace(before.attributes[0], labels=("b", "c"))
    after = replace(before, cells=np.array([[np.nan], [0], [1]]), attributes=(attribute,))
    assert_frame_equal(
        restore(frame, before, after), pd.DataFrame({"c": pd.Categorical([None, *"bc"], ordered=True)})
    )


def test_a_fill_that_the_batch_does_not_declare_becomes_a_category():
    imputer = MeanModeImputer().fit(pd.DataFrame({"c": pd.Categorical([5, 5, 3])}))
    filled = imputer.transform(pd.DataFrame({"c": pd.Categorical([3, None])}))
    assert_frame_equal(filled, pd.DataFrame({"c": pd.Categorical([3, 5])}))


def test_labels_that_are_numbers_match_a_batch_of_floats():
    for train in (pd.DataFrame({"c": pd.Categorical([5, 5, 3])}), table_of(c=["5", "5", "3"])):
        filled = MeanModeImputer().fit(train).transform(pd.DataFrame({"c": [3, None, 8]}))
        assert_frame_equal(filled, pd.DataFrame({"c": [3.0, 5.0, 8.0]}))


def test_a_dtype_too_narrow_for_the_fill_is_widened():
    imputer = MeanModeImputer().fit(pd.DataFrame({"c": [1000]}))
    assert imputer.transform(pd.DataFrame({"c": pd.array([1, None], "Int8")}))["c"].tolist() == [1, 1000]


def test_a_column_of_another_type_than_at_fit_is_named():
    imputer = MeanModeImputer().fit(pd.DataFrame({"c": [1.5]}))
    with pytest.raises(ImputeError, match="'c' is nominal here but was numeric"):
        imputer.transform(pd.DataFrame({"c": ["a", None]}))


@pytest.mark.parametrize("labels", [[1.0, 2.0], ["a", "b"]])
@pytest.mark.parametrize(
    "names", [[2021, 2020], ["a", "a"], [1, "1"], pd.MultiIndex.from_tuples([("a", 1), ("a", 2)])], ids=str
)
def test_any_column_names_the_index_and_attrs_are_kept(names, labels):
    frame = pd.DataFrame({0: [1.0, None], 1: labels}).set_axis(names, axis=1)
    frame.index = pd.MultiIndex.from_tuples([(7, "x"), (7, "x")], names=["n", "s"])
    frame.attrs["unit"] = "cm"
    filled = fill(frame)
    assert_frame_equal(filled, frame.ffill())
    assert filled.attrs == {"unit": "cm"}


def test_columns_with_numbers_for_names_are_matched_by_them():
    imputer = MeanModeImputer().fit(pd.DataFrame([[1.0, 2.0]]))
    filled = imputer.transform(pd.DataFrame([[np.nan, np.nan]], columns=[1, 0]))
    assert filled.to_dict("list") == {0: [1], 1: [2]}


@pytest.mark.parametrize("other", [[1.0, 2.0], [1, 2]])
def test_the_result_shares_no_memory_with_the_input(other):
    frame = pd.DataFrame({"x": [1.0, 2.0], "other": other})
    filled = fill(frame)
    assert not any(np.shares_memory(filled[name].to_numpy(), frame[name].to_numpy()) for name in frame)


def test_lists_in_cells_pass_through():
    frame = pd.DataFrame({"tags": [[1], None, [2, 3]], "x": [1, None, 3]})
    imputer = MeanModeImputer()
    assert_frame_equal(imputer.fit_transform(frame), frame.assign(x=[1.0, 2.0, 3.0]))
    assert imputer.summary_.left == {"tags": 1}


def test_indicators_go_before_a_final_class():
    frame = pd.DataFrame({"x": [1.0, None], "y": ["a", None]}, index=[5, 5])
    expected = pd.DataFrame({"x": [1.0, 1.0], "x_filled": [0, 1], "y": ["a", None]}, index=[5, 5])
    assert_frame_equal(fill(frame, add_indicator=True, class_column="y"), expected)


def test_frames_without_rows_or_columns_are_unchanged():
    for frame in (frame_of([], "str"), frame_of([], object), pd.DataFrame(index=[3, 4])):
        assert_frame_equal(fill(frame), frame)


def test_an_ordered_category_is_an_ordered_attribute():
    (attribute,) = to_table(pd.DataFrame({"c": pd.Categorical(["S"], ["S", "M"], ordered=True)})).attributes
    assert (attribute.labels, attribute.ordered) == (("S", "M"), True)


def test_a_frame_is_written_with_every_digit(tmp_path):
    exact = Decimal("0.12345678901234567890123")
    frame = pd.DataFrame({"id": pd.array([LONG, None, 2], "Int64"), "share": [exact, None, Decimal(1)]})
    write(frame, tmp_path / "x.arff")
    assert f"{LONG},{exact}" in (tmp_path / "x.arff").read_text()
    assert to_frame(read(tmp_path / "x.arff"))["id"].tolist() == [LONG, pd.NA, 2]


def test_a_table_becomes_a_frame_of_fitting_dtypes():
    frame = pd.DataFrame(
        {
            "x": [0.5, None],
            "n": pd.array([LONG, None], "Int64"),
            "b": pd.array([True, None]),
            "c": pd.Categorical(["M", None], ["S", "M"], ordered=True),
            "t": pd.to_datetime(["2024-01-02 03:04:05.678", None], utc=True).as_unit("us"),
            "d": pd.to_timedelta(["90s", None]).as_unit("us"),
        }
    )
    assert_frame_equal(to_frame(to_table(frame)), frame, check_exact=True)

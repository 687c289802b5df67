"""Polars, Arrow and plain Python containers are read by name, and come back as what they were."""

import io
from collections import namedtuple
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from zoneinfo import ZoneInfo

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from polars.testing import assert_frame_equal
from scipy.io import arff
from sklearn.pipeline import make_union

from weka_impute import EMImputer, ImputeError, MeanModeImputer, from_bytes, inject, read, write
from weka_impute.io.containers import numbers_like, to_table

TRAIN = pd.DataFrame({"a": [1.0, 2, 3, None], "b": [10.0, 20, 30, 40], "c": ["x", "x", None, "y"]})
FRAMES = [pd.DataFrame, pl.from_pandas, pa.Table.from_pandas, pa.RecordBatch.from_pandas]
PARIS = ZoneInfo("Europe/Paris")
# Two observed values, and the fill that lies between them.
TYPES = {
    pl.Float32: (1.0, 2.0, 1.5),
    pl.UInt8: (1, 5, 3),
    pl.Int128: (1, 5, 3),
    pl.Decimal(9, 2): (Decimal("1.10"), Decimal("1.32"), Decimal("1.21")),
    pl.Boolean: (True, True, True),
    pl.String: ("a", "a", "a"),
    pl.Categorical: ("b", "b", "b"),
    pl.Enum(["low", "high"]): ("high", "high", "high"),
    pl.Date: (date(2024, 1, 1), date(2024, 1, 5), date(2024, 1, 3)),
    pl.Datetime("ns", "Europe/Paris"): tuple(datetime(2024, 3, day, tzinfo=PARIS) for day in (1, 5, 3)),
    pl.Duration("ms"): tuple(timedelta(hours=hours) for hours in (1, 3, 2)),
    pl.Time: (time(8), time(10), time(9)),
    pl.List(pl.String): (["a"], ["b"], None),
    pl.Struct({"x": pl.Int64}): ({"x": 1}, {"x": 2}, None),
    pl.Binary: (b"a", b"b", None),
    pl.Object: (range(1), range(2), None),
    pl.Null: (None, None, None),
}


@pytest.mark.parametrize("dtype", TYPES, ids=str)
def test_every_polars_type_is_kept_in_any_batch(dtype):
    *observed, fill = TYPES[dtype]
    frame = pl.DataFrame([pl.Series("v", [*observed, None], dtype)])
    imputer = from_bytes(MeanModeImputer().fit(frame).to_bytes())
    for batch, expected in [(frame, [*observed, fill]), (frame[2:], [fill]), (frame[:0], [])]:
        filled = imputer.transform(batch)
        assert (filled.schema, filled["v"].to_list()) == (frame.schema, expected)


@pytest.mark.parametrize("fit_on", FRAMES)
@pytest.mark.parametrize("given", FRAMES)
def test_frames_are_matched_by_name_and_leave_in_the_order_of_the_names_out(fit_on, given):
    imputer = EMImputer(ridge=0, add_indicator=True).fit(fit_on(TRAIN))
    batch = given(TRAIN.assign(new=1)[["new", "c", "b", "a"]])
    filled = imputer.transform(batch)
    assert type(filled) is type(batch)
    found = pa.table(filled).to_pydict()
    assert list(found) == [*imputer.get_feature_names_out(), "new"]
    assert (found["b"], found["c"][2], found["a_filled"]) == ([10, 20, 30, 40], "x", [0, 0, 0, 1])


def test_a_union_is_not_misled_by_reordered_columns():
    union = make_union(EMImputer(), MeanModeImputer()).fit(TRAIN[["a", "b"]])
    np.testing.assert_array_equal(union.transform(TRAIN[["b", "a"]]), union.transform(TRAIN[["a", "b"]]))


@pytest.mark.parametrize("given", [*FRAMES, lambda frame: frame.to_dict("records")])
@pytest.mark.parametrize("library", [pd, pl])
def test_a_set_output_has_exactly_the_names_out(library, given):
    imputer = MeanModeImputer().set_output(transform=library.__name__).fit(TRAIN)
    filled = imputer.transform(given(TRAIN.assign(new=1).iloc[:, ::-1]))
    assert isinstance(filled, library.DataFrame)
    assert (list(filled.columns), list(filled["a"])) == (["a", "b", "c"], [1, 2, 3, 2])


def test_the_global_setting_turns_an_array_into_polars():
    with sklearn.config_context(transform_output="polars"):
        assert_frame_equal(MeanModeImputer().fit_transform([[1.0], [None]]), pl.DataFrame({"x0": [1.0, 1.0]}))


@pytest.mark.parametrize("given", FRAMES)
def test_numbers_about_the_cells_of_a_frame_come_as_such_a_frame(given):
    frame = given(TRAIN)
    numbers = numbers_like(frame, to_table(frame), np.ones((4, 3)))
    assert (type(numbers), pa.table(numbers).to_pydict()) == (type(frame), {name: [1] * 4 for name in "abc"})


def test_a_polars_column_without_a_name_keeps_it():
    assert MeanModeImputer().fit_transform(pl.read_csv(b",x\n1,2\n,\n")).to_dicts()[1] == {"": 1, "x": 2}


def test_an_injector_returns_polars_too():
    holed = inject(pl.DataFrame({"n": range(10), "c": list("ababababab")}), 0.5)
    assert (holed.dtypes, sum(holed.null_count().row(0))) == ([pl.Int64, pl.String], 10)


class Foreign:
    columns = ("a", "b")

    def __array__(self, dtype=None, copy=None):
        return np.ones((2, 2))


@pytest.mark.parametrize(
    ("data", "remedy"), [(Foreign(), "convert it"), (pl.LazyFrame({"a": [1]}), "collect")]
)
def test_another_object_with_names_is_refused(data, remedy):
    with pytest.raises(ImputeError, match=remedy):
        MeanModeImputer().fit(data)


def test_one_row_is_served_as_a_dictionary_a_record_or_a_series():
    imputer, row = MeanModeImputer().fit(TRAIN), namedtuple("Row", "c a b")
    given, filled = {"c": None, "a": None, "b": 7}, {"c": "x", "a": 2.0, "b": 7}
    assert imputer.transform(given) == filled
    assert imputer.transform([given, {"b": 7}]) == imputer.filter([given, given]) == [filled] * 2
    assert imputer.transform([row(**given)]) == [row(**filled)]
    assert imputer.transform({name: [cell] for name, cell in given.items()}) == {
        k: [v] for k, v in filled.items()
    }
    pd.testing.assert_series_equal(imputer.transform(pd.Series(given, name=3)), pd.Series(filled, name=3))


def test_a_series_is_otherwise_a_column():
    pd.testing.assert_series_equal(MeanModeImputer().fit(TRAIN.a).transform(TRAIN.a), TRAIN.a.fillna(2))


def test_the_gaps_of_scipys_arff_reader_are_filled():
    text = "@relation r\n@attribute x numeric\n@attribute c {a,bbb}\n@data\n1,a\n2,?\n?,bbb\n3,bbb\n"
    records = arff.loadarff(io.StringIO(text))[0]
    imputer = from_bytes(MeanModeImputer().fit(records).to_bytes())
    assert imputer.transform(records).dtype == records.dtype
    for data in (records, pd.DataFrame(records), pd.DataFrame(records).astype({"c": "category"})):
        assert list(imputer.transform(data)["c"]) == [b"a", b"bbb", b"bbb", b"bbb"]
        assert list(imputer.transform(data[1:2])["c"]) == [b"bbb"]


def test_views_of_text_are_filled_in_their_own_type():
    table = pa.table({"c": pa.array(["a", None, "a"], pa.string_view())})
    filled = MeanModeImputer().fit_transform(table)
    assert (filled.schema, filled["c"].to_pylist()) == (table.schema, ["a"] * 3)
    frame = pd.DataFrame({"c": pd.arrays.ArrowExtensionArray(table["c"])})
    assert pa.chunked_array(pa.array(MeanModeImputer().fit_transform(frame).c.array)).equals(filled["c"])


def test_a_decimal_fill_has_the_scale_of_its_column_in_any_batch():
    frame = pd.DataFrame({"pay": [Decimal("1.00"), Decimal("1.10"), Decimal("2.00"), None]})
    imputer = from_bytes(MeanModeImputer().fit(frame).to_bytes())
    assert [str(imputer.transform(batch).pay[3]) for batch in (frame, frame[3:])] == ["1.37"] * 2


@pytest.mark.parametrize("categories", [[1, 5, 9], [0.5, 2.5, 7.0]])
def test_numbers_that_pandas_wrote_as_categories_stay_labels_in_parquet(categories, tmp_path):
    pd.DataFrame({"v": pd.Categorical([*categories, categories[2], None])}).to_parquet(tmp_path / "t.parquet")
    write(MeanModeImputer().fit_transform(read(tmp_path / "t.parquet")), tmp_path / "out.parquet")
    assert pd.read_parquet(tmp_path / "out.parquet").v.tolist() == [*categories, *[categories[2]] * 2]


def test_the_named_index_of_a_parquet_file_places_its_rows(tmp_path):
    TRAIN.set_axis(pd.Index([2001, 2002, 2004, 2005], name="year")).to_parquet(tmp_path / "t.parquet")
    assert read(tmp_path / "t.parquet").index.cells.ravel().tolist() == [2001, 2002, 2004, 2005]


def test_a_dictionary_of_polars_series_or_with_liacs_keys_holds_columns():
    columns = {"attributes": pl.Series([1, None, 3]), "data": [2, 4, None]}
    assert MeanModeImputer().fit_transform(columns) == {"attributes": [1, 2, 3], "data": [2, 4, 3]}


def test_a_column_may_be_picked_by_one_number_or_a_numeric_name_but_not_by_a_mask():
    years = pd.DataFrame({2020: [1, None, 3], 2021: [1, None, 3]})
    for options in ({"ignore": 0}, {"columns": [2021]}):
        assert MeanModeImputer(**options).fit_transform(years).isna().sum().tolist() == [1, 0]
    with pytest.raises(ImputeError, match="not a mask"):
        MeanModeImputer(columns=[False, True]).fit(years)


def test_a_key_that_a_served_row_lacks_is_a_gap_unless_another_may_misspell_it():
    imputer = MeanModeImputer(class_column="y").fit({"age": [30, 50], "town": ["a", "a"], "y": ["n", "y"]})
    assert imputer.transform({"age": 20}) == {"age": 20, "town": "a"}
    assert imputer.transform([{"town": "b"}]) == [{"town": "b", "age": 40}]
    with pytest.raises(ImputeError, match="'town'"):
        imputer.transform({"age": 20, "twon": "b"})


def test_a_dictionary_of_arrow_arrays_holds_columns():
    data = {"x": pa.array([1.0, None, 3]), "c": pa.chunked_array([["a", None], ["a"]])}
    assert MeanModeImputer().fit_transform(data) == {"x": [1, 2, 3], "c": ["a"] * 3}


@pytest.mark.parametrize("data", [[[10**400], [None]], {"x0": [10**400, 1.5]}])
def test_a_number_beyond_floats_is_refused_by_its_column(data):
    with pytest.raises(ImputeError, match="'x0' has a number above 1e308"):
        MeanModeImputer().fit(data)

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from dask.dataframe.utils import has_known_categories

from weka_impute import ConstantImputer, HotDeckImputer, ImputeError, MeanModeImputer, describe
from weka_impute.core.cluster import sampling


def mixed(rows=60):
    """Its first third is all gaps in every column that can have any."""
    rng = np.random.default_rng(0)
    labels = rng.choice(["a", "b", "c"], rows)
    frame = pd.DataFrame(
        {
            "number": rng.normal(size=rows),
            "single": rng.normal(size=rows).astype("float32"),
            "count": pd.array(rng.integers(9, size=rows), "Int64"),
            "flag": pd.array(rng.random(rows) < 0.5, "boolean"),
            "text": pd.array(labels, "string[pyarrow]"),
            "category": pd.Categorical(labels),
            "grade": pd.Categorical(rng.integers(3, size=rows), [2, 1, 0], ordered=True),
            "when": pd.date_range("2020-01-01", periods=rows, tz="Europe/Paris"),
            "span": pd.to_timedelta(rng.integers(99, size=rows), "s"),
        }
    )
    frame = frame.mask((rng.random(frame.shape) < 0.2) | (np.arange(rows) < rows // 3)[:, None])
    return frame.assign(whole=np.arange(rows), truth=np.arange(rows) % 2 == 0).set_axis(np.arange(rows) * 2)


def cells(frame):
    return frame.astype(object).to_dict("split")


def computed(lazy):
    """The result, once each partition is seen to have the columns and types that were promised."""
    for part in dask.compute(*lazy.to_delayed()):
        assert list(part.columns) == list(lazy.columns)
        for name, dtype in lazy.dtypes.items():
            unknown = dtype == "category" and not has_known_categories(lazy._meta[name])
            assert part[name].dtype == ("category" if unknown else dtype), name
    return lazy.compute()


@pytest.mark.parametrize(
    "imputer",
    [
        MeanModeImputer(),
        HotDeckImputer(add_indicator=True, class_column="truth"),
        ConstantImputer(numeric=0.5),
    ],
    ids=repr,
)
def test_a_dask_frame_gets_the_local_cells_and_types(imputer):
    frame = mixed()
    lazy = dd.from_pandas(frame, 3)
    filled = imputer.fit_transform(lazy)
    assert filled.divisions == lazy.divisions
    pd.testing.assert_frame_equal(computed(filled), imputer.fit_transform(frame), check_exact=True)


def test_transform_reads_nothing_and_keeps_the_model_of_that_moment():
    frame, reads = mixed(), []
    lazy = dd.from_pandas(frame, 3)
    imputer = MeanModeImputer().fit(frame)
    filled = imputer.transform(lazy.map_partitions(lambda part: reads.append(1) or part, meta=lazy._meta))
    assert not reads
    expected = imputer.transform(frame)
    imputer.fit(frame.tail(10))
    pd.testing.assert_frame_equal(filled.compute(), expected)
    assert len(reads) == 3


def test_empty_partitions_and_selections_of_the_result_work():
    frame = mixed()
    lazy, imputer = dd.from_pandas(frame, 3), MeanModeImputer().fit(frame)
    filled, expected = imputer.transform(lazy[lazy.whole > 30]), imputer.transform(frame[frame.whole > 30])
    pd.testing.assert_frame_equal(computed(filled), expected)
    assert filled[filled.number > 0]["count"].sum().compute() == expected[expected.number > 0]["count"].sum()


@pytest.mark.parametrize("source", ["astype", "csv"])
def test_unknown_categories_stay_unknown(source, tmp_path):
    frame = mixed()[["number", "text", "whole"]].reset_index(drop=True)
    frame["number"] = frame.number.round(3)
    lazy = dd.from_pandas(frame, 6).astype({"text": "category"})
    if source == "csv":
        files = lazy.to_csv(tmp_path / "*.csv", index=False)
        lazy = dd.read_csv(files, dtype={"text": "category"})
    imputer = HotDeckImputer()
    filled = imputer.fit_transform(lazy)
    assert not filled.text.cat.known
    assert cells(computed(filled).reset_index(drop=True)) == cells(imputer.fit_transform(frame))


def test_known_categories_gain_the_labels_that_may_be_fills():
    frame = mixed()
    imputer = HotDeckImputer().fit(frame)
    frame["category"] = frame.category.cat.set_categories(["c", "new"])
    filled = imputer.transform(dd.from_pandas(frame, 3))
    assert list(filled.category.cat.categories) == ["c", "new", "a", "b"]
    assert cells(computed(filled)) == cells(imputer.transform(frame))


@pytest.mark.parametrize("dtype", ["float64", "string[pyarrow]", "category"])
@pytest.mark.parametrize("name", ["number", "text"])
def test_a_column_of_gaps_alone_may_have_any_type(name, dtype):
    frame = mixed()
    imputer = HotDeckImputer().fit(frame)
    frame[name] = pd.Series(np.nan, frame.index).astype(dtype)
    assert cells(computed(imputer.transform(dd.from_pandas(frame, 3)))) == cells(imputer.transform(frame))


def test_objects_stay_objects():
    frame = mixed().astype(dict.fromkeys(["flag", "text", "count"], object))
    imputer = HotDeckImputer().fit(frame)
    with dask.config.set({"dataframe.convert-string": False}):
        filled = computed(imputer.transform(dd.from_pandas(frame, 3)))
    pd.testing.assert_frame_equal(filled, imputer.transform(frame))


def test_fills_are_not_cut_where_dask_takes_a_column_with_gaps_for_int64(tmp_path):
    for name, values in {"a": [1, 2], "b": [None, None]}.items():
        pq.write_table(pa.table({"x": pa.array(values, pa.int64())}), tmp_path / f"{name}.parquet")
    lazy = dd.read_parquet(tmp_path)
    assert MeanModeImputer().fit_transform(lazy).compute().x.tolist() == [1, 2, 1.5, 1.5]


def test_an_imputer_fitted_on_an_array_matches_by_position():
    imputer = MeanModeImputer().fit([[1.0, "a"], [3.0, "a"]])
    frame = pd.DataFrame({"x": [None, 5.0], "y": pd.Categorical(["b", None])})
    assert computed(imputer.transform(dd.from_pandas(frame, 2))).to_numpy().tolist() == [[2, "b"], [5, "a"]]


def test_mistakes_are_reported_before_anything_is_computed():
    lazy = dd.from_pandas(mixed(), 3)
    with pytest.raises(ImputeError, match="not fitted yet"):
        MeanModeImputer().transform(lazy)
    with pytest.raises(ImputeError, match="this table lacks: 'count'"):
        MeanModeImputer().fit(lazy).transform(lazy.drop(columns="count"))
    with pytest.raises(ImputeError, match=r"call compute\(\)"):
        describe(lazy)


def test_a_long_frame_is_sampled_by_the_seed_and_not_by_its_partitions(monkeypatch):
    monkeypatch.setattr(sampling, "MOST_ROWS", 50)
    frame = pd.DataFrame({"x": np.arange(5000.0), "rare": np.nan, "kind": np.repeat(["a", "b"], 2500)})
    frame.loc[4321, "rare"], frame.loc[1234, "x"] = 7, np.nan

    def fitted(partitions, seed):
        lazy = dd.from_pandas(frame, partitions).astype({"kind": "category"})
        return MeanModeImputer(random_state=seed, add_indicator=True).fit(lazy)

    filled = fitted(7, 0).transform(frame)
    assert 50 <= fitted(7, 0).summary_.rows <= 53
    assert filled.equals(fitted(2, 0).transform(frame))
    assert not filled.equals(fitted(7, 1).transform(frame))
    assert 1500 < filled.x[1234] < 3500
    assert (filled.rare == 7).all()
    assert filled.x_filled.sum() == 1

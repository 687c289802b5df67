"""Gap markers and types that the user names hold for any container, and for any later batch."""

import pydoc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone

from weka_impute import ImputeError, MeanModeImputer, from_bytes, read, to_frame, write

RAW = {"dose": [1, -999, 5, 3], "size": ["1", "?", "4", "2.5"], "ward": [1.0, 7, 7, None]}
FILLED = {"dose": [1, 3, 5, 3], "size": ["1", "2.5", "4", "2.5"], "ward": [1, 7, 7, 7]}


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table, dict])
def test_markers_and_types_are_those_of_the_reader_and_the_dtypes_stay(kind):
    imputer = MeanModeImputer(
        na_values={"dose": -999, "size": ["?"]}, types={"size": "numeric", "ward": "nominal"}
    )
    assert pa.table(clone(imputer).fit_transform(kind(RAW))).to_pydict() == FILLED
    loaded, row = from_bytes(imputer.fit(kind(RAW)).to_bytes()), kind({k: v[1:2] for k, v in RAW.items()})
    assert pa.table(loaded.transform(row)).to_pydict() == {name: own[1:2] for name, own in FILLED.items()}
    assert loaded.summarize(row).filled == {"dose": 1, "size": 1}


def test_a_marker_named_for_a_file_holds_in_frames_arrays_and_files_read_without_it(tmp_path):
    path = tmp_path / "t.csv"
    path.write_text("a,b\n1,2\n-999,4\n3,6\n")
    imputer = from_bytes(MeanModeImputer().fit(read(path, na_values=[-999])).to_bytes())
    assert imputer.transform(pd.read_csv(path)).a.tolist() == [1, 2, 3]
    assert imputer.transform(np.array([[-999.0, 4]])).tolist() == [[2, 4]]
    assert imputer.transform(read(path, not_na=["-999"])).cells[1, 0] == -999
    write(imputer.transform(read(path)), path)
    assert path.read_text() == "a,b\n1,2\n2,4\n3,6\n"


def test_a_column_is_named_by_text():
    with pytest.raises(ImputeError, match="'1' for the first"):
        MeanModeImputer(na_values={0: -999}).fit([[1.0]])


def test_help_describes_every_parameter():
    text = pydoc.render_doc(MeanModeImputer)
    assert all(f"  {name}=" in text for name in MeanModeImputer().get_params())
    assert MeanModeImputer.options()["statistic"].help in text


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_date_and_a_number_in_float32_can_be_markers(kind):
    days = np.array(["2020-01-01", "1900-01-01", "2020-01-03"], "datetime64[ms]")
    data = kind({"day": days, "level": np.array([1, -99.9, 3], np.float32)})
    filled = pa.table(MeanModeImputer(na_values=["1900-01-01", -99.9]).fit_transform(data)).to_pydict()
    assert (str(filled["day"][1])[:10], filled["level"]) == ("2020-01-02", [1, 2, 3])


def test_a_date_is_a_marker_as_an_arff_file_writes_it(tmp_path):
    path, header = tmp_path / "t.arff", "@relation r\n@attribute day date dd.MM.yyyy\n@data\n"
    path.write_text(f"{header}01.01.2020\n31.12.9999\n03.01.2020\n")
    write(MeanModeImputer().fit_transform(read(path, class_column="none", na_values="31.12.9999")), path)
    assert path.read_text() == f"{header}01.01.2020\n02.01.2020\n03.01.2020\n"


@pytest.mark.parametrize("markers", [["<=5"], {"size": "<=5"}, ["size=<=5"]])
def test_a_marker_may_hold_an_equals_sign(markers):
    assert MeanModeImputer(na_values=markers).fit_transform({"size": ["<=5", "big"]}) == {"size": ["big"] * 2}


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame, pa.table, dict])
@pytest.mark.parametrize("layout", ["2020-01-{}", "{}/01/2020", "2020-01-{} 10:30:00", "Jan {}, 2020"])
def test_text_that_is_typed_as_dates_is_filled_in_its_own_layout(kind, layout):
    first, middle, last, early = map(layout.format, ("11", "15", "19", "02"))
    imputer = MeanModeImputer(types={"day": "date"})
    filled = imputer.fit_transform(kind({"day": [first, None, last]}))
    assert pa.table(filled).to_pydict() == {"day": [first, middle, last]}
    later = from_bytes(imputer.to_bytes()).transform(kind({"day": [early, None]}))
    assert pa.table(later).to_pydict() == {"day": [early, middle]}


@pytest.mark.parametrize("ending", ["arff", "parquet", "dta"])
def test_a_files_text_can_be_typed_as_dates(tmp_path, ending):
    write({"day": ["13.01.2020", None, "15.01.2020"], "x": [1, 2, 3]}, path := tmp_path / f"t.{ending}")
    write(MeanModeImputer().fit_transform(read(path, types={"day": "date"})), path)
    assert str(to_frame(read(path, types={"day": "date"})).day[1].date()) == "2020-01-14"


@pytest.mark.parametrize(
    ("days", "problem"), [(["01/02/2020"], "which number is the day"), (["2020-01-02", "soon"], "not all")]
)
def test_text_is_not_guessed_to_be_dates(days, problem):
    with pytest.raises(ImputeError, match=problem):
        MeanModeImputer(types={"day": "date"}).fit({"day": days})


def test_a_served_row_may_give_a_fitted_date_as_text():
    days = pd.to_datetime(["2020-01-01", "2020-01-03"])
    imputer = MeanModeImputer().fit(pd.DataFrame({"day": days, "x": [1.0, 3]}))
    served = imputer.transform([{"day": "2020-01-05", "x": None}, {"day": None, "x": 1}])
    assert served == [{"day": "2020-01-05", "x": 2}, {"day": "2020-01-02", "x": 1}]

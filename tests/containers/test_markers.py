"""Gap markers and types that the user names hold for any container, and for any later batch."""

import pydoc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone

from weka_impute import ImputeError, MeanModeImputer, from_bytes, read, write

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

"""Arrays and lists of rows come back as arrays, with only their gaps replaced."""

import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import scipy.sparse
from numpy.testing import assert_array_equal

from weka_impute import MeanModeImputer
from weka_impute.errors import ImputeError
from weka_impute.io.containers import restore, to_table

NAN = np.nan
LONG = 2**60 + 1


def fill(data, **options):
    return MeanModeImputer(**options).fit_transform(data)


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64, np.longdouble])
def test_a_float_array_keeps_its_dtype_and_is_not_changed(dtype, order):
    array = np.array([[1, 0], [NAN, 1], [2, 1]], dtype, order=order)
    array[0, 1] = dtype(1) / 3
    filled = fill(array)
    assert_array_equal(filled, np.where(np.isnan(array), dtype(1.5), array), strict=True)
    assert np.isnan(array[1, 0])


def test_a_long_array_in_row_order_is_read_whole():
    array = np.arange(90_003.0).reshape(-1, 3)
    assert_array_equal(to_table(array).cells, array)


@pytest.mark.parametrize("rows", [[[LONG, 2]], [[True, False]], [["a", "bc"]], [[1.5, 2]]], ids=str)
def test_an_array_with_no_gap_comes_back_as_a_copy(rows):
    array = np.array(rows)
    filled = fill(array)
    assert_array_equal(filled, array, strict=True)
    assert not np.shares_memory(filled, array)


def test_masked_cells_are_gaps_and_those_left_stay_masked():
    array = np.ma.masked_equal([[1, -9, LONG], [-9, -9, 0], [5, -9, 0]], -9)
    filled = fill(array)
    assert filled.tolist() == [[1, None, LONG], [3, None, 0], [5, None, 0]]
    assert (filled.dtype, array.mask.sum()) == (np.int64, 4)


def test_each_column_of_objects_has_its_own_type():
    rows = [[1, 0.5, "a", True], [None, pd.NA, NAN, None], [5, 1.0, "a", True]]
    for data in (rows, np.array(rows, dtype=object)):
        assert repr(fill(data).tolist()[1]) == "[3, 0.75, 'a', True]"


def test_a_list_of_numbers_is_an_array_of_floats_unless_that_would_round_one():
    assert_array_equal(fill([[1], [None], [2]]), np.array([[1], [1.5], [2]]), strict=True)
    assert fill([[LONG, 1.0], [5, None]]).tolist() == [[LONG, 1.0], [5, 1.0]]


def test_a_row_of_gaps_alone_gets_labels():
    assert MeanModeImputer().fit([["a", 2.5]]).transform([[None, None]]).tolist() == [["a", 2.5]]


def test_dates_are_filled():
    array = np.array([["2024-01-01"], ["NaT"], ["2024-01-06"]], "datetime64[D]")
    assert fill(array)[1, 0] == np.datetime64("2024-01-04")


@pytest.mark.parametrize(("first", "dtype"), [(7, float), (LONG, object)])
def test_integers_make_room_for_a_gap_without_losing_a_digit(first, dtype):
    array = np.array([[first, 1], [2, 3]])
    before = to_table(array)
    blanked = restore(array, before, before.with_cells(before.cells * [[1, NAN], [1, 1]]))
    assert (blanked.dtype, blanked.tolist()[0][0]) == (dtype, first)
    assert pd.isna(blanked).tolist() == [[False, True], [False, False]]


def test_indicators_are_appended():
    assert fill([[1, 2], [None, 3]], add_indicator=True).tolist() == [[1, 2, 0], [1, 3, 1]]
    assert fill([["a"], [None]], add_indicator=True).tolist() == [["a", 0], ["a", 1]]


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ([1.0, 2.0], "Reshape your data"),
        ([[1, 2], [3]], "row 0 has 2 cells and row 1 has 1"),
        ([], "the list is empty"),
        ({"x": [1.0], "y": [1, 2]}, "one length"),
        (None, "NoneType is not a table"),
        ("iris.arff", "weka_impute.read"),
        (scipy.sparse.dok_array((2, 2)), "toarray"),
        ({"x": {0: 1.0}}, "pandas.DataFrame"),
        (np.array([[1j]]), "Complex"),
    ],
)
def test_what_is_no_table_is_refused_with_a_remedy(data, message):
    with pytest.raises(ImputeError, match=message):
        fill(data)


def test_an_array_is_filled_and_saved_without_loading_a_heavy_library():
    script = """
import sys
from weka_impute import MeanModeImputer
imputer = MeanModeImputer()
imputer.fit_transform([[1, "a"], [None, None]])
imputer.to_bytes()
print(*{"pandas", "sklearn", "scipy", "pyarrow", "jpype", "numba"} & set(sys.modules))
"""
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == []

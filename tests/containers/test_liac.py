"""liac-arff's dictionaries come back as liac-arff would have read the filled file."""

import copy

import arff
import numpy as np
import pytest

from weka_impute import MeanModeImputer
from weka_impute.errors import ImputeError
from weka_impute.io.containers import restore, to_table

HEADER = """% about
@relation r
@attribute x numeric
@attribute n integer
@attribute c {{a,b,'?'}}
@data
"""
DENSE = HEADER + "0,1,b\n{},{},{}\n3,5,b\n0,0,'?'\n"
SPARSE = HEADER + "{{1 1,2 b}}\n{{0 {},1 {},2 {}}}\n{{0 3,1 5,2 b}}\n{{1 0}}\n"


@pytest.mark.parametrize("encode_nominal", [False, True])
@pytest.mark.parametrize(("text", "layout"), [(DENSE, arff.DENSE), (SPARSE, arff.LOD), (SPARSE, arff.COO)])
def test_every_layout_is_filled_and_blanked_in_its_own_form(text, layout, encode_nominal):
    holed, whole = (arff.loads(text.format(*row), encode_nominal, layout) for row in ("???", "12b"))
    untouched = copy.deepcopy(holed)
    assert MeanModeImputer().fit_transform(holed) == whole
    assert holed == untouched
    assert restore(whole, to_table(whole), to_table(holed)) == holed


def test_a_cell_that_a_sparse_row_omits_is_zero_or_the_first_label():
    table = to_table(arff.loads(SPARSE.format(*"???"), return_type=arff.LOD))
    np.testing.assert_array_equal(table.cells[3], [0, 0, 0])


def test_added_labels_and_indicators_are_declared():
    imputer = MeanModeImputer(add_indicator=True).fit({"attributes": [("c", ["b"])], "data": [["b"], [None]]})
    filled = imputer.transform({"relation": "r", "attributes": [("c", ["a"])], "data": [["a"], [None]]})
    assert filled["attributes"] == [("c", ["a", "b"]), ("c_filled", "INTEGER")]
    assert arff.loads(arff.dumps(filled))["data"] == [["a", 0], ["b", 1]]


def test_strings_pass_through():
    data = {"attributes": [("s", "STRING"), ("x", "REAL")], "data": [["hi", 2.0], [None, None]]}
    assert MeanModeImputer().fit_transform(data)["data"] == [["hi", 2.0], [None, 2.0]]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([[1.0]], "row 0 .* does not fit its 2 attributes"),
        ([["text", "a"]], "'x' is declared numeric"),
        ([[1.0, "z"]], "'c' holds 'z', which it does not declare"),
        (iter([]), "make it a list"),
    ],
)
def test_rows_that_contradict_the_header_are_refused(rows, message):
    with pytest.raises(ImputeError, match=message):
        to_table({"attributes": [("x", "REAL"), ("c", ["a"])], "data": rows})

"""What the base class does for every method."""

from dataclasses import dataclass, replace

import numpy as np
import pytest

from tests.support import column_of, table_of
from weka_impute import KNNImputer, MeanModeImputer
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Imputer, Model
from weka_impute.table import Attribute, Table

TABLE = table_of(x=[1, 2, 6, None], c=["a", "b", "b", None], y=["p", "q", "p", None], class_index=2)


@dataclass(frozen=True, eq=False)
class Everywhere(Model):
    value: float

    def predict(self, table, jobs):
        return np.full(table.cells.shape, self.value)


def imputer_that_predicts(value):
    class Stubborn(Imputer):
        name = "stubborn"

        def _learn(self, table):
            return Everywhere(value)

    return Stubborn()


@pytest.mark.parametrize(
    ("value", "number", "label"), [(np.nan, 3, "b"), (-5, 1, "b"), (np.inf, 6, "b"), (0, 1, "a"), (2, 2, "b")]
)
def test_whatever_a_method_predicts_becomes_legal(value, number, label):
    filled = imputer_that_predicts(value).fit_transform(TABLE)
    assert (column_of(filled, "x")[3], column_of(filled, "c")[3]) == (number, label)


def test_the_mean_is_summed_in_row_order_as_in_weka():
    values = np.random.default_rng(0).normal(size=1000)
    in_order = np.cumsum(values)[-1] / 1000
    assert in_order != values.mean()
    assert MeanModeImputer().fit(values[:, None]).transform([[None]])[0, 0] == in_order


def test_the_class_may_be_absent_and_new_columns_pass_through():
    imputer, new = MeanModeImputer().fit(TABLE), table_of(extra=[None], c=[None], x=[None])
    filled = imputer.transform(new)
    assert [column_of(filled, name) for name in new.names] == [[None], ["b"], [3]]
    assert imputer.summarize(new).left == {"extra": 1}


def test_an_array_must_have_the_fitted_number_of_columns():
    with pytest.raises(ImputeError, match="X has 2 features, but MeanModeImputer is expecting 3"):
        MeanModeImputer().fit(TABLE).transform([[1, 2]])


def test_a_guessed_integer_type_yields_to_the_fitted_one():
    guessed = Table([[np.nan]], (Attribute("x", integer=True, inferred=True),))
    imputer = MeanModeImputer().fit(table_of(x=[0, 0.5, 2.5, 2]))
    assert imputer.transform(guessed).cells[0, 0] == 1.25
    assert imputer.transform(replace(guessed, attributes=(Attribute("x", integer=True),))).cells[0, 0] == 1


def test_indicators_mark_fills_and_leave_the_class_last():
    filled = MeanModeImputer(add_indicator=True).fit_transform(TABLE)
    assert (filled.names, filled.class_index) == (("x", "c", "x_filled", "c_filled", "y"), 4)
    assert column_of(filled, "c_filled") == [0, 0, 0, 1]


def test_an_indicator_never_replaces_a_column():
    with pytest.raises(ImputeError, match="'x_filled': rename"):
        MeanModeImputer(add_indicator=True).fit_transform(table_of(x=[1, None], x_filled=[5, 6]))


def test_changing_the_data_after_the_fit_changes_no_model():
    cells = np.asfortranarray([[1.0, 10], [2, 20], [3, 30]])
    imputer = KNNImputer(n_neighbors=1).fit(cells)
    cells[:] = 0
    assert imputer.transform([[2, None]])[0, 1] == 20

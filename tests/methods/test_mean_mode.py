import numpy as np
import pytest
from sklearn.impute import SimpleImputer

from tests.methods.tables import correlated, with_gaps
from tests.support import column_of, table_of
from weka_impute.errors import ImputeError
from weka_impute.imputers.mean_mode import MeanModeImputer


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_numbers_get_what_scikit_learn_gives(statistic):
    cells = with_gaps(correlated()).cells
    expected = SimpleImputer(strategy=statistic).fit_transform(cells)
    np.testing.assert_allclose(MeanModeImputer(statistic=statistic).fit_transform(cells), expected)


@pytest.mark.parametrize(("statistic", "expected"), [("mean", 7.0), ("median", 10.0)])
def test_a_heavy_row_counts_as_several(statistic, expected):
    table = table_of(x=[1, 4, 10, None], c=["a", "a", "b", None], weights=[1, 1, 3, 1])
    filled = MeanModeImputer(statistic=statistic).fit_transform(table)
    assert (column_of(filled, "x")[-1], column_of(filled, "c")[-1]) == (expected, "b")


@pytest.mark.parametrize("statistic", ["mean", "median"])
def test_a_tie_goes_to_the_label_declared_first(statistic):
    filled = MeanModeImputer(statistic=statistic).fit_transform(table_of(c=["z", "a", "a", "z", None]))
    assert column_of(filled, "c")[-1] == "z"


def test_per_class_falls_back_on_the_overall_figure():
    table = table_of(
        x=[1, 3, None, 10, 30, None, None, None],
        c=["u", "u", None, "v", None, None, None, None],
        y=["a", "a", "a", "b", "b", "b", "no values", None],
        class_index=2,
    )
    filled = MeanModeImputer(per_class=True).fit_transform(table)
    assert column_of(filled, "x") == [1, 3, 2, 10, 30, 20, 11, 11]
    assert column_of(filled, "c") == list("uuuvvvuu")
    assert column_of(filled, "y")[-1] is None


def test_per_class_fills_new_rows_that_come_without_the_class():
    imputer = MeanModeImputer(per_class=True).fit(table_of(x=[1, 3, 8], y=["a", "a", "b"], class_index=1))
    assert column_of(imputer.transform(table_of(x=[None])), "x") == pytest.approx([4])


@pytest.mark.parametrize("class_index", [None, 1])
def test_per_class_without_a_nominal_class_is_refused(class_index):
    with pytest.raises(ImputeError, match="needs a nominal class"):
        MeanModeImputer(per_class=True).fit(table_of(x=[1, 2, None], y=[1, 2, 3], class_index=class_index))


def test_a_long_table_is_surveyed_and_filled_alike_on_threads():
    cells = np.random.default_rng(0).normal(size=(100_000, 6))
    cells[::7, ::2] = np.nan
    alone, shared = (MeanModeImputer(n_jobs=jobs).fit_transform(cells) for jobs in (1, 3))
    np.testing.assert_array_equal(alone, shared)
    np.testing.assert_allclose(shared[7, ::2], np.nanmean(cells[:, ::2], axis=0))

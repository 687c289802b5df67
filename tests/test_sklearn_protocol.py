"""Imputers work wherever scikit-learn takes a transformer."""

import numpy as np
import pandas as pd
import pytest
import sklearn
from pandas.testing import assert_frame_equal
from sklearn.base import clone
from sklearn.compose import make_column_transformer
from sklearn.exceptions import NotFittedError
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks, estimator_html_repr
from sklearn.utils.validation import check_is_fitted

from tests.support import table_of
from weka_impute import MeanModeImputer, MultiImputer, Table
from weka_impute.errors import ImputeError

FRAME = pd.DataFrame({"x": [1.0, None, 3.0], "c": ["a", "a", None], "z": [1, 2, 3]}, index=[7, 8, 9])
ARRAY = np.array([[1.0, 5.0], [np.nan, 6.0], [3.0, 7.0]])


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_set_output_transform,
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
    ],
)
def test_the_checks_on_names_and_output_pass(check):
    check("MeanModeImputer", MeanModeImputer())


def test_a_search_picks_the_option_that_suits_the_data():
    y = np.tile([1.0, 1.0, 1.0, 1.0, 50.0], 6)
    x = np.where(np.arange(30) % 5 == 0, np.nan, y)[:, None]
    grid = {"meanmodeimputer__statistic": ["mean", "median"], "meanmodeimputer__random_state": np.arange(1)}
    search = GridSearchCV(
        make_pipeline(MeanModeImputer(), LinearRegression()), grid, cv=3, error_score="raise"
    )
    assert search.fit(x, y).best_params_["meanmodeimputer__statistic"] == "median"
    assert "MeanModeImputer(random_state=" in estimator_html_repr(search.best_estimator_)


def test_a_column_transformer_gets_names_and_frames():
    both = make_column_transformer(
        (MeanModeImputer(add_indicator=True), ["x", "z"]),
        (make_pipeline(MeanModeImputer(), OneHotEncoder(sparse_output=False)), ["c"]),
        verbose_feature_names_out=False,
    ).set_output(transform="pandas")
    expected = pd.DataFrame(
        {"x": [1.0, 2, 3], "z": [1, 2, 3], "x_filled": [0, 1, 0], "c_a": 1.0}, FRAME.index
    )
    assert_frame_equal(both.fit_transform(FRAME), expected)
    assert both.get_feature_names_out().tolist() == expected.columns.tolist()


def test_a_clone_is_unfitted_and_keeps_options_and_output():
    imputer = MultiImputer(stages=[MeanModeImputer(statistic="median")]).set_output(transform="pandas")
    check_is_fitted(imputer.fit(ARRAY))
    twin = clone(imputer)
    with pytest.raises(NotFittedError):
        check_is_fitted(twin)
    assert repr(twin) == repr(imputer)
    assert_frame_equal(twin.fit_transform(ARRAY), pd.DataFrame({"x0": [1.0, 2, 3], "x1": [5.0, 6, 7]}))


@pytest.mark.parametrize("fit_on", [ARRAY, pd.DataFrame(ARRAY, columns=["a", "b"])], ids=type)
@pytest.mark.parametrize("given", [ARRAY, pd.DataFrame(ARRAY, [4, 5, 6], ["a", "b"])], ids=type)
@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_the_global_setting_gives_the_frames_that_scikit_learn_gives(fit_on, given):
    with sklearn.config_context(transform_output="pandas"):
        ours, theirs = (
            imputer.fit(fit_on).transform(given) for imputer in (MeanModeImputer(), SimpleImputer())
        )
    assert_frame_equal(ours, theirs)


def test_a_table_becomes_a_frame_only_when_the_imputer_itself_is_told_to():
    table = table_of(x=[1, None])
    with sklearn.config_context(transform_output="pandas"):
        assert isinstance(MeanModeImputer().fit_transform(table), Table)
        assert isinstance(MeanModeImputer().set_output(transform="default").fit_transform(ARRAY), np.ndarray)
    assert MeanModeImputer().set_output(transform="pandas").fit_transform(table)["x"].tolist() == [1, 1]


def test_an_unknown_output_is_refused():
    with pytest.raises(ImputeError, match="'pandas' or 'polars', not 'arrow'"):
        MeanModeImputer().set_output(transform="arrow")


def test_only_names_that_are_strings_are_feature_names():
    assert MeanModeImputer().fit(FRAME).feature_names_in_.tolist() == ["x", "c", "z"]
    for unnamed in (ARRAY, pd.DataFrame(ARRAY)):
        imputer = MeanModeImputer().fit(unnamed)
        assert not hasattr(imputer, "feature_names_in_")
        assert (imputer.n_features_in_, imputer.get_feature_names_out().tolist()) == (2, ["x0", "x1"])


@pytest.mark.parametrize("class_column", [None, "c", "z"])
def test_the_names_out_are_those_of_the_output(class_column):
    imputer = MeanModeImputer(add_indicator=True, class_column=class_column)
    assert imputer.fit_transform(FRAME).columns.tolist() == imputer.get_feature_names_out().tolist()

import numpy as np
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from tests.methods.tables import correlated, split, with_gaps, within
from weka_impute.imputers.em import EMImputer
from weka_impute.imputers.regression import RegressionImputer
from weka_impute.learners.linear_models import fit_logistic
from weka_impute.table import Attribute, Kind, Table


def least_squares(training, row, column):
    """The paper's definition, word for word."""
    seen = ~np.isnan(row)
    rows = training[~np.isnan(training[:, seen]).any(axis=1) & ~np.isnan(training[:, column])]
    fill = LinearRegression().fit(rows[:, seen], rows[:, column]).predict(row[None, seen])[0]
    return within(fill, training[:, column])


def test_complete_training_rows_give_least_squares_for_any_pattern():
    training, new = split(correlated(), 0.4)
    filled = RegressionImputer().fit(training).transform(new)
    for row, column in np.argwhere(np.isnan(new)):
        assert filled[row, column] == pytest.approx(least_squares(training, new[row], column), abs=1e-6)


def test_a_few_gaps_give_least_squares_on_the_rows_that_have_the_columns():
    cells = with_gaps(correlated(), 0.06).cells
    filled = RegressionImputer().fit_transform(cells)
    for row, column in np.argwhere(np.isnan(cells)):
        assert filled[row, column] == pytest.approx(least_squares(cells, cells[row], column), abs=1e-6)
    assert abs(RegressionImputer(max_patterns=0).fit_transform(cells) - filled).max() > 1e-3


@pytest.mark.parametrize(("count", "strength"), [(2, 1.0), (4, 0.5)])
def test_logistic_probabilities_are_scikit_learns(count, strength):
    cells = correlated(300, 4, (count,)).cells
    predictors, labels = cells[:, :4], cells[:, 4].astype(int)
    weights = np.random.default_rng(0).uniform(0.5, 2, 300)
    coefficients = fit_logistic(predictors, labels, count, weights, 2.0)
    odds = np.exp(predictors @ coefficients[:-1] + coefficients[-1])
    expected = (
        LogisticRegression(C=strength, tol=1e-6, max_iter=1000)
        .fit(predictors, labels, weights)
        .predict_proba(predictors)
    )
    np.testing.assert_allclose(odds / odds.sum(axis=1, keepdims=True), expected, atol=0.01)


def test_a_label_comes_from_the_logistic_model_of_its_rows_own_columns():
    table = correlated(400, 3, (3,))
    cells = table.cells.copy()
    cells[-60:, 2:] = np.nan
    scaled = (cells[:, :2] - cells[:, :2].mean(axis=0)) / cells[:, :2].std(axis=0)
    expected = LogisticRegression(C=0.25).fit(scaled[:-60], cells[:-60, 3]).predict(scaled[-60:])
    filled = RegressionImputer().fit_transform(table.with_cells(cells))
    np.testing.assert_array_equal(filled.cells[-60:, 3], expected)


def test_the_shared_logistic_model_finds_a_middle_label_that_a_linear_one_masks():
    true = correlated(600, 12, (3,))
    true.cells[:, -1] = np.digitize(true.cells[:, 0], np.quantile(true.cells[:, 0], [0.38, 0.62]))
    holed = with_gaps(true)
    middle = holed.gaps[:, -1] & (true.cells[:, -1] == 1)
    regression, linear = (
        np.mean(imputer.fit_transform(holed).cells[middle, -1] == 1)
        for imputer in (RegressionImputer(max_patterns=0), EMImputer())
    )
    assert regression > 0.6 > 0.3 > linear


def test_each_of_many_nominal_columns_is_predicted_from_its_copy():
    labels = np.tile(np.random.default_rng(0).integers(0, 2, (400, 40)), 2)
    true = Table(labels, [Attribute(f"c{index}", Kind.NOMINAL, "ab") for index in range(80)])
    new = true.take(slice(80)).with_cells(np.where(np.eye(80), np.nan, labels[:80]))
    np.testing.assert_array_equal(RegressionImputer().fit(true).transform(new).cells, labels[:80])

import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.stats import multivariate_normal

from tests.methods.tables import correlated, with_gaps
from weka_impute.imputers.em import EMImputer
from weka_impute.learners.encoding import Encoding
from weka_impute.learners.gaussian import fit_gaussian
from weka_impute.learners.sampling import sample_rows
from weka_impute.table import Table


def test_em_finds_the_maximum_of_the_likelihood_that_scipy_finds():
    table = with_gaps(correlated(80, 3), 0.35)
    gaussian = fit_gaussian(table, ridge=0, max_iter=2000, tol=1e-10).gaussian
    rows, lower = gaussian.encoding.encode(table.cells), np.tril_indices(3)

    def unpack(parameters):
        root = np.zeros((3, 3))
        root[lower] = parameters[3:]
        return parameters[:3], root @ root.T

    def loss(parameters):
        mean, covariance = unpack(parameters)
        total = 0
        for seen in np.unique(~np.isnan(rows), axis=0):
            alike = rows[(np.isnan(rows) != seen).all(axis=1)][:, seen]
            total -= multivariate_normal.logpdf(alike, mean[seen], covariance[np.ix_(seen, seen)]).sum()
        return total

    mean, covariance = unpack(minimize(loss, np.append(np.zeros(3), np.eye(3)[lower])).x)
    np.testing.assert_allclose(gaussian.mean, mean, atol=1e-4)
    np.testing.assert_allclose(gaussian.covariance, covariance, atol=1e-4)


@pytest.mark.parametrize("ratio", [0.15, 0.8])
def test_means_are_the_textbooks_on_either_block(ratio):
    table = with_gaps(correlated(60, 7), ratio)
    gaussian = fit_gaussian(table).gaussian
    rows, covariance = gaussian.encoding.encode(table.cells), gaussian.covariance
    for row, completed in zip(rows, gaussian.complete(table.cells), strict=True):
        gaps = np.isnan(row)
        slopes = np.linalg.solve(covariance[~gaps][:, ~gaps], covariance[~gaps][:, gaps])
        np.testing.assert_allclose(
            completed[gaps], gaussian.mean[gaps] + (row - gaussian.mean)[~gaps] @ slopes
        )


def test_the_chosen_ridge_beats_a_light_one_with_more_columns_than_rows():
    true = correlated(30, 90)
    holed = with_gaps(true)
    chosen, light = (np.std(EMImputer(ridge=r).fit_transform(holed).cells - true.cells) for r in (None, 0.3))
    assert chosen < 0.8 * light


def test_rounds_stop_at_the_tolerance_or_the_limit():
    table = with_gaps(correlated())
    changes = EMImputer(tol=0.02).fit(table).summary_.training.convergence
    assert changes[-1] < 0.02 <= changes[-2]
    assert EMImputer(tol=0, max_iter=4).fit(table).summary_.training.rounds == 4


def test_rare_labels_share_a_dummy_and_the_commonest_of_them_can_win():
    table = correlated(1500, 1, (400, 400))
    encoding = Encoding.standard(table).full_rank(table)
    assert np.diff(encoding.starts).tolist() == [1, 399, 256]
    matrix = np.random.default_rng(0).random((50, encoding.width)) / 200
    expanded = encoding.expand(matrix)
    np.testing.assert_allclose(expanded[:, 401:].sum(axis=1), 1)
    np.testing.assert_array_equal(encoding.decode(matrix), encoding.full.decode(expanded))


def test_a_sample_keeps_the_rows_of_a_seldom_observed_column():
    table = correlated(5000, 2)
    table.cells[20:, 1] = np.nan
    assert set(range(20)) <= set(sample_rows(Table(table.cells, table.attributes), 300, 0))

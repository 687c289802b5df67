import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.decomposition import PCA
from sklearn.linear_model import LinearRegression, Ridge
from sklearn.neighbors import NearestNeighbors

from tests.methods.tables import correlated, split, with_gaps, within
from weka_impute.imputers.em import EMImputer
from weka_impute.imputers.fuzzy_kmeans import FuzzyKMeansImputer
from weka_impute.imputers.lls import LLSImputer
from weka_impute.imputers.svd import SVDImputer
from weka_impute.learners.linear_models import combine


def standardised(training, new):
    mean, scale = training.mean(axis=0), training.std(axis=0)
    return (training - mean) / scale, (new - mean) / scale


def blobs():
    random = np.random.default_rng(0)
    return random.normal(0, 5, (3, 4))[np.arange(600) % 3] + random.normal(0, 0.5, (600, 4))


@pytest.mark.parametrize("vectors", [3, 12])
def test_a_combination_is_scikit_learns_ridge_regression(vectors):
    basis, rows = np.random.default_rng(0).normal(size=(vectors, 7)), with_gaps(correlated(10, 7)).cells
    for row, fitted in zip(rows, combine(basis, rows, 0.7), strict=True):
        seen = ~np.isnan(row)
        np.testing.assert_allclose(
            fitted, Ridge(0.7, fit_intercept=False).fit(basis.T[seen], row[seen]).predict(basis.T)
        )


def test_lls_without_a_ridge_is_least_squares_on_scikit_learns_neighbours():
    training, new = standardised(*split(correlated()))
    filled = LLSImputer(n_neighbors=25, ridge=0).fit(training).transform(new)
    for row, column in np.argwhere(np.isnan(new)):
        seen = ~np.isnan(new[row])
        own = new[row, seen][None]
        near = training[NearestNeighbors(n_neighbors=25).fit(training[:, seen]).kneighbors(own)[1][0]]
        expected = LinearRegression().fit(near[:, seen], near[:, column]).predict(own)[0]
        assert filled[row, column] == pytest.approx(within(expected, training[:, column]), abs=1e-6)


def test_lls_follows_a_curve_that_one_linear_model_cannot():
    x = np.linspace(-3, 3, 600)
    true = np.column_stack([x, x**2])
    holed = true.copy()
    holed[5::7, 1] = np.nan
    local, linear = (abs(method().fit_transform(holed) - true).mean() for method in (LLSImputer, EMImputer))
    assert local < linear / 10


def test_svd_regresses_on_scikit_learns_principal_components():
    training, new = standardised(*split(correlated(columns=8)))
    pca, bias = PCA(2).fit(training), 1 - 1 / len(training)
    basis = pca.components_.T * np.sqrt((pca.explained_variance_ - pca.noise_variance_) * bias)
    filled = SVDImputer(n_components=2).fit(training).transform(new)
    for row, ours in zip(new, filled, strict=True):
        seen = ~np.isnan(row)
        ridge = Ridge(1.5 * pca.noise_variance_ * bias, fit_intercept=False).fit(basis[seen], row[seen])
        np.testing.assert_allclose(ours[~seen], within(ridge.predict(basis), training)[~seen], atol=1e-8)


def test_svd_recovers_a_matrix_of_low_rank():
    random = np.random.default_rng(0)
    true = random.normal(size=(150, 2)) @ random.normal(size=(2, 12))
    holed = np.where(random.random(true.shape) < 0.2, np.nan, true)
    filled = SVDImputer(n_components=2, tol=1e-6, max_iter=200).fit_transform(holed)
    np.testing.assert_allclose(filled, within(true, holed), atol=1e-3)


def test_nearly_hard_clusters_give_scikit_learns_k_means_centres():
    cells, new = blobs(), blobs()[:9]
    clusters = KMeans(3, n_init=3, random_state=0).fit(cells)
    expected = clusters.cluster_centers_[clusters.predict(new), 0]
    new[:, 0] = np.nan
    filled = FuzzyKMeansImputer(n_clusters=3, fuzziness=1.01).fit(cells).transform(new)
    np.testing.assert_allclose(filled[:, 0], expected, atol=0.03)


def test_a_fuzzy_fill_weighs_the_centroids_by_the_papers_memberships():
    # With m = 2, distances of 1 and 3 give memberships of 9/10 and 1/10.
    cells = np.array([[0, 0], [4, 100]] * 2000)
    imputer = FuzzyKMeansImputer(n_clusters=2, fuzziness=2).fit(cells)
    assert imputer.transform(np.array([[1, np.nan]]))[0, 1] == pytest.approx(10, abs=0.05)


def test_the_default_fuzziness_keeps_centroids_apart_where_the_papers_merges_them():
    random = np.random.default_rng(0)
    cells = random.normal(0, 0.5, (12, 80))[np.arange(400) % 12] + random.normal(size=(400, 80))
    default, papers = (
        FuzzyKMeansImputer(fuzziness=m).fit(cells).fitted_.model.centroids for m in (None, 1.5)
    )
    assert default.std(axis=0).mean() > 0.1 > 0.02 > papers.std(axis=0).mean()

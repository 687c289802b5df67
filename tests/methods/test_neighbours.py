import tracemalloc

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import impute

from tests.methods.tables import correlated, split, with_gaps
from tests.support import column_of, table_of
from weka_impute.imputers.hot_deck import HotDeckImputer
from weka_impute.imputers.knn import KNNImputer
from weka_impute.learners.neighbours import Donors, vote


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("count", [1, 5, 500])
def test_knn_on_complete_donors_is_scikit_learns(count, weights):
    training, new = split(correlated(columns=8))
    scale = training.std(axis=0)
    expected = (
        impute.KNNImputer(n_neighbors=count, weights=weights).fit(training / scale).transform(new / scale)
    )
    filled = KNNImputer(n_neighbors=count, weights=weights).fit(training).transform(new)
    np.testing.assert_allclose(filled, expected * scale, atol=1e-4)


def test_hot_deck_copies_from_the_donor_that_scipy_finds_nearest():
    training, new = split(correlated(columns=8))
    ranges = np.ptp(training, axis=0)
    for row, filled in zip(new, HotDeckImputer().fit(training).transform(new), strict=True):
        seen = ~np.isnan(row)
        donor = cdist([(row / ranges)[seen]], (training / ranges)[:, seen], "cityblock").argmin()
        np.testing.assert_array_equal(filled[~seen], training[donor, ~seen])


def test_gowers_coefficient_weighs_a_label_against_a_share_of_the_range():
    # The similarities to the last row are (1 + 0) / 2, (0.4 + 1) / 2 and (0 + 1) / 2.
    table = table_of(x=[0, 6, 10, 0], c=["a", "b", "b", "b"], y=["first", "second", "third", None])
    assert column_of(HotDeckImputer().fit_transform(table), "y")[-1] == "second"


def test_equally_similar_donors_give_their_most_typical_value():
    table = table_of(c=[*"aaab", "a"], x=[1, 4, 9, 5, None], d=[*"uvvu", None])
    filled = HotDeckImputer().fit_transform(table)
    assert (column_of(filled, "x")[-1], column_of(filled, "d")[-1]) == (4, "v")


@pytest.mark.parametrize("imputer", [HotDeckImputer(), KNNImputer(n_neighbors=1)])
def test_a_donor_that_shares_one_cell_does_not_beat_a_close_full_one(imputer):
    table = table_of(a=[0, 0.1, 9, 0], b=[None, 0.1, 9, 0], c=[None, 0.1, 9, 0], y=[1, 2, 3, None])
    assert column_of(imputer.fit_transform(table), "y")[-1] == 2


@pytest.mark.parametrize("metric", [Donors.euclidean, Donors.gower])
def test_the_search_agrees_with_brute_force_when_donors_have_gaps(metric):
    table = with_gaps(correlated(4500, 3, (3,)))
    table.cells[40:, 2] = np.nan  # too rare for the shortlist
    donors, rows = metric(table, None, 0), table.cells[:25]
    found = donors.for_cells(rows, np.isnan(rows), 4)
    for line, (row, column) in enumerate(np.argwhere(np.isnan(rows))):
        terms = abs((donors.cells - rows[row]) / donors.scale) ** (1 + donors.squared)
        terms[:, 3] = np.sign(terms[:, 3]) * (1 + donors.squared)
        terms = terms[:, ~np.isnan(rows[row])]
        distances = np.where(np.isnan(terms), np.nanmean(terms, axis=0), terms).sum(axis=1)
        distances[np.isnan(donors.cells[:, column])] = np.inf
        np.testing.assert_allclose(found.distances[line], np.sort(distances)[:4], atol=1e-5)
        np.testing.assert_allclose(distances[found.donors[line]], found.distances[line], atol=1e-5)


@pytest.mark.parametrize("label", [1, 40_000])
def test_a_vote_follows_the_weights_and_then_the_nearer_donor(label):
    values = np.array([[0, label, label], [0, label, label], [label, 0, np.nan]])
    weights = np.array([[1, 1, 1], [3, 1, 1], [1, 1, 0]], dtype=float)
    assert vote(values, weights, np.ones(3, bool)).tolist() == [label, 0, label]


def test_k_is_small_for_a_sharp_relation_and_large_for_noise():
    noise = np.random.default_rng(0).normal(size=(300, 4))
    sharp = np.tile(noise[:100], (3, 1))
    small, large = (
        KNNImputer().fit(cells).summary_.training.chosen["n_neighbors"] for cells in (sharp, noise)
    )
    assert small <= 2 < 20 <= large


def test_an_outlier_does_not_blur_the_small_differences():
    table = table_of(x=[1, 2, 3, 1e12, 2.1], y=[10, 20, 30, 40, None])
    assert column_of(HotDeckImputer().fit_transform(table), "y")[-1] == 20


def test_max_donors_limits_the_rows_kept():
    assert len(HotDeckImputer(max_donors=50).fit(correlated()).fitted_.model.donors.cells) == 50


@pytest.mark.parametrize("method", [KNNImputer, HotDeckImputer])
def test_memory_grows_no_faster_than_the_rows(method):
    def peak(rows):
        table = with_gaps(correlated(rows))
        tracemalloc.start()
        method(n_jobs=1).fit_transform(table)
        highest = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return highest

    peak(50)  # loads the kernels
    assert peak(12_000) < 4.5 * peak(3000)

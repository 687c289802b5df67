from dataclasses import replace

import numpy as np
import pytest

from weka_impute.learners.forest import Forest
from weka_impute.learners.forest_bins import Bins
from weka_impute.learners.forest_trees import Growth, grow_trees

NUMBERS = np.zeros(3, int)


def grown(predictors, label_counts, target, n_labels, **options):
    bins = Bins.fit(predictors, label_counts)
    return Forest.fit(bins, bins.encode(predictors), target, n_labels, **options)


def sample(rows=400, seed=0):
    x = np.random.default_rng(seed).uniform(-1, 1, (rows, 3))
    return x, x[:, 0] * x[:, 1]


def binned(x):
    bins = Bins.fit(x, np.zeros(x.shape[1], int))
    return bins, bins.encode(x)


@pytest.mark.parametrize(("scale", "shift"), [(1, 0), (1e-200, 0), (1e3, 1e12), (1e307, 0)])
def test_an_interaction_is_learnt_at_any_scale(scale, shift):
    (x, y), (new, truth) = sample(), sample(seed=1)
    predicted = grown(x * scale + shift, NUMBERS, y * scale + shift, 0).predict(new * scale + shift)
    assert np.std((predicted[:, 0] - shift) / scale - truth) < 0.2 * truth.std()


def test_labels_get_probabilities():
    (x, y), (new, truth) = sample(), sample(seed=1)
    shares = grown(x, NUMBERS, (y > 0) * 2.0, 3).predict(new)
    assert np.allclose(shares.sum(axis=1), 1)
    assert not shares[:, 1].any()
    assert np.mean(shares.argmax(axis=1) == (truth > 0) * 2) > 0.9


def test_a_predictor_with_hundreds_of_labels_is_used():
    labels = np.tile(np.arange(300.0), 5)[:, None]
    answers = np.random.default_rng(0).integers(0, 2, 300).astype(float)
    forest = grown(labels, np.array([300]), np.tile(answers, 5), 2, n_trees=10)
    assert np.array_equal(forest.predict(labels[:300]).argmax(axis=1), answers)


@pytest.mark.parametrize("n_labels", [0, 3])
def test_a_gap_is_a_value_of_its_own(n_labels):
    x = np.tile([0, 1, 2, np.nan], 10)[:, None]
    forest = grown(x, np.array([n_labels]), np.isnan(x[:, 0]) * 1.0, 0)
    assert forest.predict(x[:4])[:, 0].tolist() == [0, 0, 0, 1]


def test_the_one_useful_column_is_found_among_hundreds():
    x = np.zeros((40, 300))
    x[20:, 250] = 1
    assert grown(x, np.zeros(300, int), x[:, 250], 2).predict(x[[0, -1]]).tolist() == [[1, 0], [0, 1]]


def test_weights_count_and_weightless_rows_do_not():
    x, y = np.zeros((3, 1)), np.array([0.0, 1, 2])
    forest = grown(x, NUMBERS[:1], y, 3, weights=np.array([3.0, 1, 0]))
    assert forest.predict(x[:1]).tolist() == [[0.75, 0.25, 0]]


def test_threads_and_batches_change_no_bit():
    x, y = sample(rows=9000)
    one, two = (grown(x, NUMBERS, y, 0, n_trees=40, jobs=jobs) for jobs in (1, 2))
    assert np.array_equal(one.predict(x), two.predict(x, jobs=2))
    assert one.predict(x[8500:8501]) == one.predict(x)[8500]
    assert not np.array_equal(one.predict(x), grown(x, NUMBERS, y, 0, n_trees=40, seed=1).predict(x))


def test_growing_only_the_branches_that_queries_reach_gives_the_same_votes():
    x, y = sample()
    bins, codes = binned(x)
    full = Forest.fit(bins, codes, y, 0)
    pruned = Forest.fit(bins, codes, y, 0, queries=codes[:5])
    assert np.array_equal(full.predict_binned(codes[:5]), pruned.predict_binned(codes[:5]))
    assert len(pruned.trees.children) < len(full.trees.children) / 2


def test_the_target_column_of_a_binned_table_is_not_split_on():
    x, _ = sample()
    bins, codes = binned(x)
    tests = Forest.fit(bins, codes, x[:, 1], 0, without=1).trees.tests
    assert set(tests >> 8) == {0, 2}


def test_out_of_bag_votes_have_not_seen_their_row():
    x, _ = sample()
    noise = np.random.default_rng(1).normal(size=len(x))
    bins, codes = binned(x)
    trees, votes = grow_trees(codes, noise, 0, bins.chances(1), Growth(row_share=0.7), seed=0, n_voted=len(x))
    assert np.corrcoef(trees.predict(codes)[:, 0], noise)[0, 1] > 0.9
    assert abs(np.corrcoef(votes.means[:, 0], noise)[0, 1]) < 0.15
    assert votes.counts.mean() == pytest.approx(30, abs=1)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        ("roots", 10**6),
        ("children", 10**6),
        ("children", 0),
        ("tests", 32 << 8),
        ("leaf_starts", 10**6),
        ("leaf_labels", 1),
    ],
)
def test_damaged_trees_are_refused(field, value):
    x, y = sample(rows=20)
    trees = grown(x, NUMBERS, y, 0, n_trees=2).trees
    damaged = getattr(trees, field).copy()
    damaged[0] = value
    with pytest.raises(ValueError, match="do not fit together"):
        replace(trees, **{field: damaged})

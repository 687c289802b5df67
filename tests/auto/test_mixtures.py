import numpy as np
import pytest

from weka_impute.learners.mixtures import Mixtures, MixtureSettings, fit_bank


def fit(rows, n_components, n_folds=4):
    settings = MixtureSettings(
        n_components, n_folds, n_banks=max(1, n_components * n_folds // 32), pooling=0.1, ridge=0.05
    )
    dummies, weights = np.zeros(rows.shape[1], bool), np.ones(len(rows))
    return Mixtures(
        settings,
        [
            fit_bank(rows, weights, np.arange(len(rows)), dummies, settings, bank, 0)
            for bank in range(settings.n_banks)
        ],
    )


def correlated(count=300):
    random = np.random.default_rng(0)
    rows = random.normal(size=(count, 6)) @ random.normal(size=(6, 6)) / 2
    return np.where(random.random(rows.shape) < 0.3, np.nan, rows).astype(np.float32)


def test_completions_are_the_textbook_conditional_means():
    rows = correlated()
    mixtures = fit(rows, 1)
    for row, completion in zip(rows[:20], mixtures.complete(rows[:20]), strict=True):
        gaps, expected = np.isnan(row), []
        for mean, precision in zip(mixtures.banks[0][0].T, mixtures.banks[0][1].T, strict=True):
            covariance = np.linalg.inv(precision.astype(float))
            pull = np.linalg.solve(covariance[~gaps][:, ~gaps], (row - mean)[~gaps])
            expected.append(mean[gaps] + covariance[gaps][:, ~gaps] @ pull)
        assert completion[gaps] == pytest.approx(np.mean(expected, axis=0), abs=1e-3)


@pytest.mark.parametrize("n_components", [2, 8, 32])
def test_a_hidden_span_leaves_no_trace_in_its_rows_completion(n_components):
    rows = correlated()
    rows[5] = [0.5, np.nan, 1, -1, np.nan, 0.2]
    changed = rows.copy()
    changed[5, 2:4] = [-1, 0.5]
    before, after = (
        fit(r, n_components).cross_complete(r[3:], np.arange(3, len(r)), np.array([[2, 4]]))[0]
        for r in (rows, changed)
    )
    assert before[2, 1:5].all()
    assert before[2] == pytest.approx(after[2], abs=1e-3)
    assert np.abs(before[3] - after[3]).max() > 1e-3 or not before[3].any()


def test_components_follow_a_curve():
    x = np.random.default_rng(0).uniform(-1.5, 1.5, 3000)
    mixtures = fit(np.column_stack([x, x**2]).astype(np.float32), 8)
    asked = np.array([[-1, np.nan], [0, np.nan], [1, np.nan]], np.float32)
    assert mixtures.complete(asked)[:, 1] == pytest.approx([1, 0, 1], abs=0.06)

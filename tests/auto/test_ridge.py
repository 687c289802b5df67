import numpy as np
import pytest
from sklearn import linear_model

from weka_impute.learners.ridge import Ridge


def problem(width, noise, rows=160):
    random = np.random.default_rng(0)
    inputs = (random.normal(size=(rows, width)) * random.uniform(1, 3, width) + 1).astype(np.float32)
    outputs = inputs[:, :2] + noise * random.normal(size=(rows, 2))
    return inputs, outputs.astype(np.float32), random.uniform(0.5, 1.5, rows), np.arange(rows) // 2


@pytest.mark.parametrize(("width", "noise", "penalty"), [(3, 0.01, 0.02), (40, 0.01, 0.02), (40, 300, 5)])
def test_each_fold_is_predicted_as_by_scikit_learn_without_it(width, noise, penalty):
    inputs, outputs, weights, units = problem(width, noise)
    ridge, left_out = Ridge.fit(inputs, outputs, weights, units)
    predictions = []
    for fold in range(8):
        kept = units % 8 != fold
        spread = np.sqrt(np.cov(inputs[kept].T, aweights=weights[kept], ddof=0).diagonal())
        theirs = linear_model.Ridge(penalty * (width + 1))
        theirs.fit(inputs[kept] / spread, outputs[kept], weights[kept])
        predictions.append(theirs.predict(inputs / spread))
        np.testing.assert_allclose(left_out[~kept], predictions[-1][~kept], atol=2e-3 * outputs.std())
    np.testing.assert_allclose(ridge.predict(inputs), np.mean(predictions, axis=0), atol=2e-3 * outputs.std())


def test_copied_and_constant_inputs_and_a_single_unit_leave_it_finite():
    inputs, outputs, weights, units = problem(3, 0.01)
    inputs = np.hstack([inputs, inputs, np.full((len(inputs), 1), 300, np.float32)])
    ridge, _ = Ridge.fit(inputs, outputs, weights, units)
    assert np.abs(ridge.predict(inputs) - outputs).max() < 0.1
    ridge, left_out = Ridge.fit(inputs, outputs, weights, 0 * units)
    assert np.isfinite(left_out).all()
    assert np.isfinite(ridge.slopes).all()

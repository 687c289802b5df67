"""scikit-learn's own checks, on every imputer."""

import pytest
from sklearn.utils import estimator_checks

from tests.contract.cases import every_imputer

EXPECTED_FAILURES = {
    "check_estimators_empty_data_messages": "a table with no rows gives its header back, not an error",
}
NOT_RUN = {"check_array_api_input": "it needs SCIPY_ARRAY_API, and only NumPy's arrays are supported"}


@every_imputer()
@pytest.mark.filterwarnings("ignore:Estimator .* does not inherit from")
def test_the_estimator_checks_pass_but_for_those_listed(make):
    results = estimator_checks.check_estimator(make(), on_skip=None, on_fail=None)
    not_passed = {r["check_name"]: r["exception"] for r in results if r["status"] != "passed"}
    assert len(results) > 40
    assert not_passed.keys() - NOT_RUN.keys() == EXPECTED_FAILURES.keys(), not_passed

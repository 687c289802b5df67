import numpy as np
import pandas as pd
import pytest

from weka_impute.errors import ImputeError
from weka_impute.evaluation.pooling import pool

THREE = ([1, 1.2, 1.4], [0.04, 0.05, 0.06])
FIVE = ([-0.31, 0.12, -0.05, -0.22, 0.02], [0.21, 0.25, 0.19, 0.3, 0.22])


# From pool.scalar(Q, U, n = df + 2, k = 2) in mice 3.19.0, with R's qt and pt.
@pytest.mark.parametrize(
    ("draws", "df", "expected"),
    [
        (THREE, 48, (1.2, 0.321455025366, 5.617740379286, 0.628425515198, 0.400269925670, 0.010940220202)),
        (THREE, None, (1.2, 0.321455025366, 7.5078125, 0.608226406044, 0.450178845367, 0.006458455050)),
        (FIVE, 10, (-0.088, 0.520503602293, 7.068437317109, 0.307857149653, -1.316383829929, 0.870480534574)),
        (
            FIVE,
            np.inf,
            (-0.088, 0.520503602293, 215.3463250517, 0.144200528231, -1.113934034355, 0.8659026145),
        ),
    ],
)
def test_it_agrees_with_mice(draws, df, expected):
    p = pool(*draws, df=df)
    found = (p.estimate, p.standard_error, p.df, p.missing_information, p.low, p.p_value)
    assert found == pytest.approx(expected, rel=1e-9)
    assert p.high - p.estimate == pytest.approx(p.estimate - p.low)


def test_vectors_are_pooled_entry_by_entry_from_variances_or_covariance_matrices():
    estimates, variances = (np.column_stack([a, b[:3]]) for a, b in zip(THREE, FIVE, strict=True))
    expected = [pool(estimates[:, k], variances[:, k]).low for k in range(2)]
    assert pool(estimates, variances).low == pytest.approx(expected)
    matrices = [np.diag(row) + 0.01 * (1 - np.eye(2)) for row in variances]
    assert pool(estimates, matrices).low == pytest.approx(expected)


def test_series_are_matched_by_name_and_keep_their_names():
    estimates = [pd.Series({"a": 1.0, "b": 10.0}), pd.Series({"b": 12.0, "a": 1.0})]
    covariance = pd.DataFrame([[9.0, 0], [0, 4]], index=["b", "a"], columns=["b", "a"])
    frame = pool(estimates, [pd.Series({"b": 9.0, "a": 4.0})] * 2).to_frame()
    assert frame["estimate"].to_dict() == {"a": 1, "b": 11}
    assert frame["within_variance"].to_dict() == {"a": 4, "b": 9}
    assert pool(pd.DataFrame(estimates), [covariance] * 2).to_frame().equals(frame)
    with pytest.raises(ImputeError, match="'c' is not in the estimates of every draw"):
        pool([estimates[0], pd.Series({"a": 1, "b": 2, "c": 3})], [covariance] * 2)


def test_draws_that_agree_give_the_ordinary_interval():
    pooled = pool([0.1] * 3, [4.0] * 3, confidence=0.9)
    assert (pooled.df, pooled.missing_information) == (np.inf, 0)
    assert pooled.high == pytest.approx(0.1 + 2 * 1.644853627)
    assert len(pooled.to_frame()) == 1


@pytest.mark.parametrize("df", [None, 10])
@pytest.mark.parametrize("estimates", [[0, 0], [1, 1], [1, 2]])
def test_a_variance_of_zero_gives_no_nan(estimates, df):
    assert pool(estimates, [0, 0], df=df).to_frame().notna().all(axis=None)


@pytest.mark.parametrize(
    ("estimates", "variances", "options", "message"),
    [
        ([1], [1], {}, "at least 2 draws"),
        (1, 1, {}, "one entry for each draw"),
        ([1, 2], [1, 1, 1], {}, "one variance for each estimate"),
        ([[1, 2], [1]], [1, 1], {}, "equally many"),
        ([1, np.nan], [1, 1], {}, "draw 2 has an estimate that is not finite"),
        ([1, 2], [-1, 1], {}, "draw 1 has a variance that is negative"),
        ([1, 2], [1, 1], {"confidence": 95}, "between 0 and 1"),
        ([1, 2], [1, 1], {"df": 0}, "df must be above 0"),
    ],
)
def test_bad_input_is_refused(estimates, variances, options, message):
    with pytest.raises(ImputeError, match=message):
        pool(estimates, variances, **options)

"""Fitted results, joint tests and the stacked table. The figures are mice's for the same draws."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf

from weka_impute import ImputeError, draw, pool, stack_draws, to_frame
from weka_impute.io.containers import to_table


def holed_and_draws():
    """Made without `draw`, so that the figures from mice hold whatever its method."""
    rng = np.random.default_rng(0)
    x, z, noise = rng.normal(size=(3, 60))
    data = pd.DataFrame({"y": 0.4 * x + noise, "x": x, "z": z, "won": (z + noise > 0) * 1})
    data["time"] = np.exp(0.5 * x + rng.normal(size=60))
    data.loc[:19, "x"] = np.nan
    return data, [data.assign(x=data.x.fillna(pd.Series(x + rng.normal(size=60)))) for _ in range(5)]


@pytest.fixture(scope="module")
def regressions():
    return [smf.ols("y ~ x + z", table).fit() for table in holed_and_draws()[1]]


# From mice 3.19.0: summary(pool(with(as.mids(stacked), ...))), and D1 against the model without x and z.
@pytest.mark.parametrize(
    ("fit", "expected"),
    [
        (lambda d: smf.ols("y ~ x + z", d).fit(), (0.3381588257, 0.1323890635, 43.71899262, 0.01420269852)),
        (
            lambda d: smf.logit("won ~ x + y", d).fit(disp=0),
            (-0.77527437, 0.44142028, 16.7396215, 0.09731076),
        ),
        (
            lambda d: smf.phreg("time ~ x + z", d, status="won").fit(),
            (-0.47483686, 0.23115035, 12.2718404, 0.06189274),
        ),
    ],
    ids=["linear", "logistic", "cox"],
)
def test_fitted_results_are_pooled_as_in_mice(fit, expected):
    frame = pool([fit(table) for table in holed_and_draws()[1]]).to_frame()
    assert frame.loc["x", ["estimate", "standard_error", "df", "p_value"]].tolist() == pytest.approx(expected)


@pytest.mark.parametrize(
    ("df", "df2", "p_value"),
    [(None, 44.7529534415, 0.042710985434), (np.inf, 284.929155124, 0.0352011183619)],
)
def test_the_joint_test_is_mices_d1(regressions, df, df2, p_value):
    expected = (3.38629594047, 2, df2, p_value, 0.101619535206)
    assert pool(regressions, df=df).test(["x", "z"]) == pytest.approx(expected)


def test_the_covariance_gives_the_error_of_a_contrast(regressions):
    pooled, contrast = pool(regressions), np.array([0, 1, -1])
    alone = pool(
        *zip(*((r.params @ contrast, contrast @ r.cov_params() @ contrast) for r in regressions), strict=True)
    )
    assert contrast @ pooled.covariance @ contrast == pytest.approx(alone.standard_error**2)
    assert pooled.test([contrast]).statistic == pytest.approx((alone.estimate / alone.standard_error) ** 2)
    assert pooled.test("x", null=pooled.estimate["x"]).p_value == 1


@pytest.mark.parametrize("df", [3, 57, np.inf])
def test_two_draws_or_draws_that_agree_give_a_joint_test(regressions, df):
    for results in (regressions[:2], regressions[:1] * 5):
        assert 0 < pool(results, df=df).test(["x", "z"]).p_value < 1


@pytest.mark.parametrize(
    ("parameters", "message"), [("w", "cannot test 'w'"), (["x", "x"], "repeat"), ([[1, 0]], "each of the 3")]
)
def test_a_bad_test_is_refused(regressions, parameters, message):
    with pytest.raises(ImputeError, match=message):
        pool(regressions).test(parameters)


def test_what_is_missing_for_pooling_is_named():
    with pytest.raises(ImputeError, match="needs covariances"):
        pool([[1, 2], [2, 3]], [[1, 1], [1, 1]]).test([0, 1])
    with pytest.raises(ImputeError, match="takes fitted statsmodels results"):
        pool([1.0, 2.0])


def test_a_stacked_frame_keeps_its_types_and_named_index():
    data = pd.DataFrame(
        {"x": [1.0, None, 3, 5], "c": pd.Categorical([*"abab"])}, pd.Index([7, 8, 9, 3], name="k")
    )
    stacked = stack_draws(data, draw(data, 2, add_indicator=True))
    assert list(stacked) == [".imp", ".id", "k", "x", "c"]
    assert stacked["c"].dtype == data["c"].dtype
    assert stacked.groupby(".imp")["x"].count().tolist() == [3, 4, 4]
    with pytest.raises(ImputeError, match=r"has a column '\.id'"):
        stack_draws(stacked, [stacked])


MARKED = {"dose": [1, -999, 5, 3, 2, 4], "size": ["1", "4", "?", "2.5", "3", "1"], "ward": [*"aab-bb"]}
MARKERS = {"na_values": {"dose": -999, "size": "?", "ward": "-"}, "types": {"size": "numeric"}}


@pytest.mark.parametrize("kind", [pd.DataFrame, dict, to_table])
def test_named_gaps_are_drawn_and_are_gaps_in_the_stacked_data(kind):
    draws = draw(kind(MARKED), 3, **MARKERS)
    for drawn in map(to_frame, draws):
        assert -10 < drawn["dose"][1] < 20
        assert drawn["ward"][3] in ("a", "b")
        assert float(drawn["size"][2]) > -10
    stacked = to_frame(stack_draws(kind(MARKED), draws))
    assert np.argwhere(stacked[list(MARKED)].isna()).tolist() == [[1, 0], [2, 1], [3, 2]]

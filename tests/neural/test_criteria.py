import numpy as np
import pandas as pd
import pytest

from tests.support import table_of
from weka_impute.errors import ImputeError
from weka_impute.evaluation.criteria import (
    gcd,
    imputation_criteria,
    mean_squared_error,
    preservation,
    preservation_rate,
    r_squared,
    wald_test,
)


def pairs(**counts):
    """True and filled labels from counts such as ab=3: three times a, filled with b."""
    return zip(*(pair for pair, count in counts.items() for _ in range(count)), strict=True)


@pytest.mark.parametrize("unit", [1, 1e-200, 1e200])
def test_r_squared_matches_a_worked_example_in_any_unit(unit):
    # The sum of products is 4, and both sums of squares are 5.
    assert r_squared(unit * np.array([1, 2, 3, 4]), unit * np.array([1, 3, 2, 4])) == pytest.approx(64)


def test_r_squared_is_0_for_a_constant_fill_and_undefined_for_a_constant_truth():
    assert r_squared([1, 2, 4], [0.1] * 3) == 0
    assert r_squared([3], [1]) is None


def test_the_mean_squared_error_matches_a_worked_example():
    assert mean_squared_error([1, 2, 3], [2, 2, 6]) == pytest.approx(10 / 3)


def test_the_wald_test_matches_a_worked_example():
    # Over a and b, Q - S = (-3, 0) and the matrix is [[5, -4], [-4, 6]], whose inverse starts with 6 / 14.
    test = wald_test(*pairs(aa=5, ab=3, ba=1, ac=1, bc=2, cc=4))
    assert test == pytest.approx((27 / 7, 2, np.exp(-27 / 14)))


def test_a_singular_wald_matrix_loses_degrees_of_freedom():
    # Two separate pairs of labels, each with McNemar's statistic: 4 / 4 and 4 / 2.
    assert wald_test(*pairs(ab=3, ba=1, cd=2, ee=7)) == pytest.approx((3, 2, np.exp(-1.5)))
    assert wald_test(*pairs(aa=2, bb=1)) == (0, 0, 1)


def test_d_and_epsilon_match_worked_examples():
    true, filled = pairs(aa=16, ab=5, ac=4)
    assert preservation(true, filled) == pytest.approx((0.36, 0.36 - 2 * 0.8 / 5))
    # Five distances of 3/4 and four of 1.
    assert preservation(true, filled, order="abc") == pytest.approx((0.31, 0))


def test_a_table_gets_the_mean_of_r_squared_and_pr():
    true = table_of(x=[1, 2, 3, 4, 11], good=list("ababa"), bad=list("aaaab"))
    holed = table_of(x=[None] * 4 + [11], good=[None] * 4 + ["a"], bad=[None] * 4 + ["b"])
    filled = table_of(bad=list("bbbbb"), x=[1, 3, 2, 4, 11], good=list("ababa"))
    criteria = imputation_criteria(true, holed, filled)
    assert criteria.totals == pytest.approx(
        {"gcd": 57, "r_squared": 64, "pr": 50, "mse": 0.005, "error_rate": 0.5}
    )
    assert criteria.columns["bad"].wald.statistic == pytest.approx(4)
    assert (preservation_rate(true, holed, filled), gcd(true, holed, filled)) == pytest.approx((50, 57))


def test_ordinal_columns_are_named_or_are_ordered_categories():
    labels = pairs(aa=8, cc=8, ab=2, ba=2, bc=2, cb=3)
    true, filled = (pd.DataFrame({"grade": pd.Categorical(column, list("abc"))}) for column in labels)
    holed = true.where(true == "none")
    assert preservation_rate(true, holed, filled) == 0
    assert preservation_rate(true, holed, filled, ordinal="grade") == 100
    assert preservation_rate(true.assign(grade=true.grade.cat.as_ordered()), holed, filled) == 100


def test_a_column_that_was_not_filled_is_left_out():
    true, holed = table_of(x=[1, 2, 3], c=list("aba")), table_of(x=[None, None, 3], c=[None, "b", "a"])
    criteria = imputation_criteria(true, holed, table_of(x=[1, 2, 3], c=[None, "b", "a"]))
    assert (list(criteria.columns), criteria.pr, criteria.gcd) == (["x"], None, pytest.approx(100))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda x: r_squared([1, 2], [1]), "one fill for each"),
        (lambda x: preservation(["a"], ["z"], order="ab"), "'z' is not in the order"),
        (lambda x: gcd(x, x, x, ordinal="x"), "only a nominal column"),
        (lambda x: gcd(x, x, table_of(x=[1])), "one shape"),
        (lambda x: gcd(x, x, table_of(y=[1, 2])), "no column 'x'"),
        (lambda x: gcd(x, x, table_of(x=["a", "b"])), "numeric in one table"),
        (lambda x: gcd(x, table_of(x=[None, None]), table_of(x=[1, None])), "only partly filled"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ImputeError, match=message):
        call(table_of(x=[1, 2]))

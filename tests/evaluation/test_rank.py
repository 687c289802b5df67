import itertools
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from tests.support import SHARED, needs_shared, table_of
from weka_impute import ImputeError
from weka_impute.evaluation import ranking as rank_tests
from weka_impute.evaluation.ranking import rank

SCORES = {"a": [9, 8, 9, 7, 9], "b": [7, 9, 8, 6, 8], "c": [1, 2, 3, 2, 1]}


@needs_shared
def test_the_rotation_forest_columns_of_table_three_give_table_six():
    text = (SHARED / "papers" / "irssi-2020.txt").read_text()
    lines = text[text.index("\nanneal\t", text.index("\nTABLE III\n")) :].split("\nTotal wins")[0].split("\n")
    rows = [list(map(float, line.split("\t")[1:7])) for line in lines if line[:1].isalpha()]
    ranking = rank(rows, ["Mean/Mode", "FKMeans", "LLS", "SVD", "IRMI", "IRSSI"])
    assert ranking.data_sets == 15
    assert [method.name for method in ranking.methods] == [
        "IRSSI",
        "IRMI",
        "Mean/Mode",
        "LLS",
        "FKMeans",
        "SVD",
    ]
    for printed in ("9.62331", "30.55238", "0.32911", "0.13794", "0.10533", "0.07836", "2.86667", "5.73333"):
        assert printed in str(ranking)
    assert [method.differs for method in ranking.methods] == [None, False, False, False, False, True]


def test_the_papers_mean_ranks_give_its_statistic_and_p_values():
    ranks = np.array([33, 43, 49.5, 51, 52.5, 86]) / 15
    assert rank_tests.friedman_test(ranks, 15).f == pytest.approx(9.62331, abs=5e-6)
    p = rank_tests.two_sided((ranks[1:] - ranks[0]) / rank_tests.rank_error(6, 15))
    assert rank_tests.li_adjusted(p) == pytest.approx([0.32911, 0.13794, 0.10533, 0.07836, 0], abs=5e-6)


def test_ranks_and_chi_square_agree_with_scipy():
    scores = np.random.default_rng(0).normal(size=(12, 5)) + np.arange(5) / 3
    expected, found = stats.friedmanchisquare(*scores.T), rank(scores).friedman
    assert (found.chi_square, found.chi_square_p) == pytest.approx((expected.statistic, expected.pvalue))
    tied = scores.round()
    found = [rank(tied, list("abcde"))[name].mean_rank for name in "abcde"]
    assert found == pytest.approx(stats.rankdata(-tied, axis=1).mean(axis=0))


def test_the_critical_difference_follows_the_studentized_range():
    assert rank_tests.critical_difference(2, 9) == pytest.approx(stats.norm.isf(0.025) / 3)
    ranges = np.ptp(np.random.default_rng(0).normal(size=(100_000, 5)), axis=1)
    assert rank_tests.critical_difference(5, 5) == pytest.approx(np.quantile(ranges, 0.95) / 2**0.5, rel=0.01)


def test_full_agreement_gets_its_exact_chance_rather_than_zero():
    orders = list(itertools.permutations(range(3)))
    alike = np.mean([first == second for first, second in itertools.product(orders, repeat=2)])
    ranking = rank([[1, 2, 3], [1, 2, 3]])
    assert math.isinf(ranking.friedman.f)
    assert ranking.friedman.f_p == pytest.approx(alike)
    assert "no evidence" in str(ranking)
    assert ranking.to_dict()["friedman"]["f"] is None


def test_a_tie_is_a_win_for_each_and_lis_weakness_is_named():
    ranking = rank({"a": [2] * 20, "b": [2] * 20, "c": [1] * 20})
    assert [method.wins for method in ranking.methods] == [20, 20, 0]
    assert ranking["c"].li_p == 1
    assert ranking["c"].holm_p < 1e-4
    assert "little power" in str(ranking)


def test_direction_control_and_level_change_the_result():
    assert rank(SCORES, higher_is_better=False).control == "c"
    assert rank(SCORES, control="c")["a"].z < 0
    assert rank(SCORES)["c"].differs
    assert not rank(SCORES, alpha=0.001)["c"].differs


@pytest.mark.parametrize("names", [{"set": list("vwxyz")}, {"fold": [1, 2, 3, 4, 5]}])
def test_a_column_that_names_the_rows_is_not_ranked(names):
    ranking = rank(pd.DataFrame(names | SCORES))
    assert ranking.methods == rank(SCORES).methods
    assert ranking.left_out == tuple(names)


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        (table_of(a=[1, 2], b=[1, None]), "'b' has no score for data set 2"),
        (table_of(a=[1, 2], b=[3, 4], c=["91 ± 2", "90 ± 1"]), "'c' holds the text '91 ± 2'"),
        (table_of(a=[1], b=[2]), "at least 2 data sets"),
        ({"a": [1, 2], "b": [1]}, "must be of one length"),
    ],
)
def test_bad_scores_are_refused_with_their_place(scores, message):
    with pytest.raises(ImputeError, match=message):
        rank(scores)

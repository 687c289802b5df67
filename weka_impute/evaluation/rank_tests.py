"""Tests of whether methods differ, from their ranks on many data sets. Rows are data sets throughout."""

import math
from dataclasses import dataclass

import numpy as np

from weka_impute.table import Floats


@dataclass(frozen=True)
class FriedmanTest:
    chi_square: float
    chi_square_p: float
    f: float  # Iman and Davenport's, which many papers print as "the Friedman statistic"
    f_p: float
    degrees: tuple[int, int]  # of F; the first is also that of chi-square


def ranks_of(scores: Floats) -> Floats:
    """In each row 1 for the highest score. Equal scores share the mean of their ranks.

    >>> ranks_of(np.array([[0.7, 0.9, 0.7]]))
    array([[2.5, 1. , 2.5]])
    """
    ranks = np.empty(scores.shape)
    for ranked, row in zip(ranks, -scores, strict=True):
        ordered = np.sort(row)
        ranked[:] = (ordered.searchsorted(row, "left") + ordered.searchsorted(row, "right") + 1) / 2
    return ranks


def friedman_test(mean_ranks: Floats, data_sets: int) -> FriedmanTest:
    """Friedman's chi-square, without a correction for ties, and Iman and Davenport's F.

    If all data sets rank the methods alike, F is infinite, and its p-value is the exact chance of that.
    """
    from scipy.special import chdtrc, fdtrc

    methods = len(mean_ranks)
    degrees = (methods - 1, (methods - 1) * (data_sets - 1))
    spread = float(((mean_ranks - (methods + 1) / 2) ** 2).sum())
    chi_square = 12 * data_sets * spread / (methods * (methods + 1))
    largest = data_sets * (methods - 1)
    if math.isclose(chi_square, largest, rel_tol=1e-12):
        f, f_p = math.inf, math.exp(-(data_sets - 1) * math.lgamma(methods + 1))
    else:
        f = (data_sets - 1) * chi_square / (largest - chi_square)
        f_p = float(fdtrc(*degrees, f))
    return FriedmanTest(chi_square, float(chdtrc(degrees[0], chi_square)), f, f_p, degrees)


def rank_error(methods: int, data_sets: int) -> float:
    """The standard error of a difference of mean ranks, if no method is better."""
    return math.sqrt(methods * (methods + 1) / (6 * data_sets))


def two_sided(z: Floats) -> Floats:
    return np.array([math.erfc(abs(value) / math.sqrt(2)) for value in z])


def li_adjusted(p_values: Floats) -> Floats:
    """Li's (2008) two-step adjustment: p / (p + 1 - the largest p).

    >>> li_adjusted(np.array([0.01, 0.5])).round(4).tolist()
    [0.0196, 0.5]
    """
    total = p_values + (1 - p_values.max())
    return np.divide(p_values, total, out=np.ones(len(p_values)), where=total > 0)


def holm_adjusted(p_values: Floats) -> Floats:
    """Holm's step-down adjustment.

    >>> holm_adjusted(np.array([0.04, 0.01, 0.03])).tolist()
    [0.06, 0.03, 0.06]
    """
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1))
    return adjusted.clip(max=1)


def critical_difference(methods: int, data_sets: int, alpha: float = 0.05) -> float:
    """Nemenyi's: the least difference of mean ranks that is significant when all pairs are compared."""
    from scipy.stats import studentized_range

    quantile = float(studentized_range.ppf(1 - alpha, methods, np.inf))
    return quantile / math.sqrt(2) * rank_error(methods, data_sets)

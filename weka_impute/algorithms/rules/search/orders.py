"""Finds the columns that are never below another."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from weka_impute.algorithms.rules.clause import Clause, Comparison, Sign
from weka_impute.algorithms.rules.column import Column
from weka_impute.algorithms.rules.polynomial import Polynomial
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.algorithms.rules.search.correlated import share_below
from weka_impute.table import Floats, Mask

_OVERLAP = 0.04  # the least share of shuffled rows that would break the order
_MOST_PAIRS = 500


def find_orders(sample: Sample, equations: Sequence[set[int]]) -> Iterator[Clause]:
    from weka_impute.algorithms.rules.search.pair_kernels import never_below

    columns = [column for column in sample.varied if not column.is_label and len(column.frequencies[0]) > 3]
    if len(columns) < 2:
        return
    low, high = np.array([c.frequencies[0][[0, -1]] for c in columns]).T
    dates = np.array([column.is_date for column in columns])
    tried = (low[:, None] < high) & (dates[:, None] == dates)
    needed = max(1.5, math.log(len(columns) ** 2) - 1)
    ordered = never_below(sample.values[[column.at for column in columns]], tried, dates, needed)
    if not ordered.any():
        return
    if ordered.sum() > _MOST_PAIRS:
        ordered = _direct(ordered)
    for a, b in np.argwhere(ordered):
        ordered[a, b] = _is_rule(columns[a], columns[b], needed, sample.evidence())
    for a, b in np.argwhere(_direct(ordered)):
        upper, lower = columns[a], columns[b]
        # A total is not below its part if the other parts keep their signs, which their ranges see to.
        if not any({upper.at, lower.at} <= equation for equation in equations):
            sign: Sign = ">=" if (upper.sample == lower.sample).any() or not upper.support.step else ">"
            formula = Polynomial.column(upper.at) - Polynomial.column(lower.at)
            is_news = not {upper.at, lower.at} <= set().union(*equations)
            yield Clause.of(
                Comparison((upper, lower), formula, sign), text=f"{upper} {sign} {lower}" * is_news
            )


def _direct(ordered: Mask) -> Mask:
    """Without the pairs that have a column between them."""
    steps = ordered.astype(np.float32)
    return ordered & (steps @ steps == 0)


def _is_rule(upper: Column, lower: Column, needed: float, evidence: float) -> bool:
    """Shuffled rows would break the order; and so would these, if the columns were merely correlated."""
    both = ~np.isnan(upper.sample + lower.sample)
    if lower.support.zero_share:
        both &= lower.sample != 0
    high, low = upper.sample[both], lower.sample[both]
    count, exceptions = len(high), int((high < low).sum())
    overlap = np.searchsorted(np.sort(high), low).sum() / (count**2 + 1)
    if exceptions > 0.03 * count or overlap < _OVERLAP:
        return False
    if count * -math.log1p(-overlap) - 6 * exceptions < evidence:
        return False
    if upper.is_date:
        return True
    high, low = high[high >= low], low[high >= low]
    expected = _expected_below_zero(high - low)
    alike = upper.support.decimals == lower.support.decimals
    needed = (needed + 20 * exceptions) * (1 if alike else 3)
    return expected >= needed and count * share_below(high, low) >= needed


def _expected_below_zero(differences: Floats) -> float:
    """Were they normal. A few large ones do not widen them."""
    differences = differences.clip(max=np.sort(differences)[-1 - len(differences) // 50])
    return len(differences) * math.erfc(differences.mean() / (differences.std() * math.sqrt(2) + 1e-300)) / 2

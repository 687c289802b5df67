"""Finds the labels or codes that are bands of a number: an age group, a grade, an "over the limit"."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np

from weka_impute.algorithms.rules.clause import Among, Clause, Comparison
from weka_impute.algorithms.rules.column import Column
from weka_impute.algorithms.rules.network import implied
from weka_impute.algorithms.rules.polynomial import Polynomial
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.algorithms.rules.search.coefficient import simplest
from weka_impute.table import Floats

_LEVELS, _SCANNED_ROWS, _FEWEST_ROWS, _MOST_TRIED = 12, 512, 40, 100
_WIDEST_GAP = 0.1  # in spreads; groups that lie further apart are clusters, and the cut between them a guess


def find_bands(
    sample: Sample, equations: Sequence[set[int]], determined: set[tuple[int, int]]
) -> Iterator[Clause]:
    """A band that a lookup has `determined` adds the numbers that it lacks, and is not named again."""
    from weka_impute.algorithms.rules.search.pair_kernels import in_runs

    groups = [column for column in sample.varied if len(column.frequencies[0]) <= _LEVELS]
    numbers = [
        column for column in sample.varied if not column.is_label and len(column.frequencies[0]) > _LEVELS
    ]
    if not groups or not numbers:
        return
    values = sample.values[:, :_SCANNED_ROWS]
    orders = np.argsort(values[[column.at for column in numbers]], axis=1, kind="stable")
    seen = np.array([np.isfinite(values[column.at]).sum() for column in numbers])
    levels, modes = np.array([(len(column.frequencies[0]), column.mode) for column in groups]).T.copy()
    found = in_runs(values[[column.at for column in groups]], levels, modes, orders, seen)
    done: dict[Column, set[int]] = {}
    for a, b in np.argwhere(found)[:_MOST_TRIED]:
        group, number = groups[a], numbers[b]
        if not {group.at, number.at} & (
            implied({number.at}, equations) - {number.at} | done.get(group, set())
        ):
            clauses = list(_clauses(sample, group, number, named=(number.at, group.at) not in determined))
            if clauses:
                done.setdefault(group, set()).update(implied({number.at}, equations))
            yield from clauses


def _clauses(sample: Sample, group: Column, number: Column, named: bool) -> Iterator[Clause]:
    both = ~np.isnan(sample.many[group.at] + sample.many[number.at])
    labels, values = sample.many[group.at][both], sample.many[number.at][both]
    bands = sorted(
        ((np.sort(values[labels == label]), label) for label in np.unique(labels)),
        key=lambda b: np.median(b[0]),
    )
    if len(bands) < 2 or (group.levels is not None and len(bands) < len(group.levels)):
        return
    edges = [_edge(number, below, above) for (below, _), (above, _) in itertools.pairwise(bands)]
    if None in edges:
        return
    tests = list(filter(None, edges))
    ranks = sum(~test.fails({number.at: values}) for test in tests)
    exceptions = int((np.array([label for _, label in bands])[ranks] != labels).sum())
    shares = np.array([len(band) for band, _ in bands]) / len(values)
    odds = -len(values) * (shares * np.log(shares)).sum() - 6 * exceptions
    if (
        len(values) < _FEWEST_ROWS
        or exceptions > 0.03 * (1 - shares.max()) * len(values)
        or odds < 2.5 * sample.evidence()
    ):
        return
    for at, (_, label) in enumerate(bands):
        inside = [*tests[max(at - 1, 0) : at], *(test.negated() for test in tests[at : at + 1])]
        spelled = " and ".join(_spelled(number, test) for test in inside)
        text = f"{group} = {group.spell(label)} if {spelled}" if named else ""
        yield Clause.of(*(test.negated() for test in inside), Among.of(group, {label}), text=text)
        yield from (Clause.of(Among.of(group, {label}, False), test) for test in inside)


def _edge(number: Column, below: Floats, above: Floats) -> Comparison | None:
    """The test for lying above the cut that parts two bands best, if they meet there and do not shade off."""
    tried = np.unique(np.append(below, above))
    errors = len(below) - np.searchsorted(below, tried, "right") + np.searchsorted(above, tried, "right")
    at = int(errors[:-1].argmin()) if len(tried) > 1 else -1
    if at < 0:
        return None
    last, first = float(tried[at]), float(tried[at + 1])
    near = _WIDEST_GAP * number.spread
    strays = np.append(below[below > first], above[above < last])
    is_spike = [
        np.mean(band == end) > 0.95 and len(band) >= 10 for band, end in ((below, last), (above, first))
    ]
    if (np.abs(strays - last) < 3 * near).sum() > 0.3 * len(strays) + (len(strays) > 3):
        return None
    if first - last > max(near, 1.01 * number.support.step) and not any(is_spike):
        return None
    cut = last if is_spike[0] else first
    if not (any(is_spike) or number.is_date or first - last <= 1.01 * number.support.step):
        roundest = simplest((last + first) / 2, (first - last) / 2 * (1 + 1e-9), fractions=False)
        cut = roundest.value if last <= roundest.value <= first else first
    formula = Polynomial.column(number.at) - Polynomial.number(cut)
    return Comparison((number,), formula, ">" if cut == last else ">=")


def _spelled(number: Column, test: Comparison) -> str:
    terms = {bool(product): coefficient for product, coefficient in test.formula.terms}
    sign = test.sign if terms[True] > 0 else test.sign.replace(">", "<")
    return f"{number} {sign} {number.spell(-terms.get(False, 0.0) * terms[True])}"

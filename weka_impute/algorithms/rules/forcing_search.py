"""Finds a label, or a zero, that forces a value on another column: who never smoked has no pack-years."""

from collections.abc import Iterator, Sequence

import numpy as np

from weka_impute.algorithms.rules.clause import Among, Clause
from weka_impute.algorithms.rules.column import Column
from weka_impute.algorithms.rules.lookup import Lookup
from weka_impute.algorithms.rules.one_hot import OneHot
from weka_impute.algorithms.rules.rule import Rule
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.table import Floats

_LEVELS, _FEWEST_ROWS, _MOST_TRIED = 12, 20, 400


def find_forcings(sample: Sample, others: Sequence[Rule]) -> Iterator[Clause]:
    from weka_impute.algorithms.rules.pair_kernels import forced

    marks, shares = np.full((2, len(sample.columns), _LEVELS), np.nan)
    for column in sample.varied:
        values = _states(column)
        marks[column.at, : len(values)], shares[column.at, : len(values)] = values, column.shares(values)
    owners, states = np.nonzero(~np.isnan(marks))[0], marks[~np.isnan(marks)]
    if not len(states):
        return
    found = forced(sample.values, np.ascontiguousarray(owners), states, marks, shares, sample.evidence())
    related = {pair for rule in others for pair in _explained(rule)}
    outcomes: dict[tuple[Column, float, Column], list[float]] = {}
    for state, at in np.argwhere(~np.isnan(found))[:_MOST_TRIED]:
        if (owners[state], at) not in related:
            outcome = sample.columns[at], float(found[state, at]), sample.columns[owners[state]]
            outcomes.setdefault(outcome, []).append(float(states[state]))
    seen = set()
    for (target, value, cause), causes in outcomes.items():
        if not (causes := _sharp(sample, cause, causes, target, value)):
            continue
        tests = Among.of(cause, set(causes), False), Among.of(target, {value})
        if frozenset(tests) not in seen:
            seen.add(frozenset(tests))
            spelled = ", ".join(map(cause.spell, causes))
            condition = f"{cause} = {spelled}" if len(causes) == 1 else f"{cause} in ({spelled})"
            yield Clause.of(*tests, text=f"{target} = {target.spell(value)} if {condition}")


def _explained(rule: Rule) -> Iterator[tuple[int, int]]:
    """The pairs of columns about which the rule has said all."""
    firsts = rule.key.columns if isinstance(rule, Lookup) else rule.columns
    if isinstance(rule, OneHot) or len(firsts) == 1 or len(rule.columns) == 2:
        yield from (pair for a in firsts for b in rule.columns for pair in ((a.at, b.at), (b.at, a.at)))


def _states(column: Column) -> Floats:
    """The commonest labels or codes; or an amount's spike, as at zero."""
    values, shares = column.frequencies
    common = np.argsort(-shares, kind="stable")[:_LEVELS]
    if not column.is_label and len(values) > 4:
        common = common[:1] if shares[common[0]] >= 2 * shares[common[1]] else np.flatnonzero(values[:1] == 0)
    return values[common[shares[common] * len(column.observed) >= _FEWEST_ROWS]]


def _sharp(sample: Sample, cause: Column, states: list[float], target: Column, value: float) -> list[float]:
    """The states in which exceptions are far rarer than in the next state, as they are not along a trend."""
    causes, outcomes = sample.many[cause.at], sample.many[target.at]
    both = ~np.isnan(causes + outcomes)
    levels, codes, counts = np.unique(causes[both], return_inverse=True, return_counts=True)
    exceptions = np.bincount(codes, outcomes[both] != value)
    forcing = np.isin(levels, states) & (counts >= _FEWEST_ROWS) & (exceptions <= 0.015 * counts)
    if not forcing.any() or forcing.all():
        return []
    others = np.flatnonzero(~forcing)
    nearness = (
        exceptions[others] / counts[others]
        if cause.is_label
        else np.abs(levels[others] - levels[forcing].mean())
    )
    nearest = others[np.argsort(nearness, kind="stable")]
    nearest = nearest[: np.searchsorted(np.cumsum(counts[nearest]), max(_FEWEST_ROWS, 0.05 * both.sum())) + 1]
    rate = exceptions[nearest].sum() / (counts[nearest].sum() + 1)
    size, wrong = counts[forcing].sum(), exceptions[forcing].sum()
    is_sharp = size * -np.log1p(-rate) - 6 * wrong >= 1.5 * sample.evidence() and wrong <= 0.025 * rate * size
    return levels[forcing].tolist() if is_sharp else []

"""Finds a label, or a zero, that forces a value on another column: who never smoked has no pack-years."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.rules.clause import Among, Clause
from weka_impute.algorithms.rules.column import Column
from weka_impute.algorithms.rules.one_hot import OneHot
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.table import Floats

_LEVELS, _CODES, _FEWEST_ROWS, _MOST_TRIED = 12, 4, 20, 300

State = tuple[Column, float]


class Forcing(NamedTuple):
    cause: Column
    states: list[float]
    outcome: State


def find_forcings(
    sample: Sample, blocks: Sequence[OneHot], equations: Sequence[set[int]], determined: set[tuple[int, int]]
) -> Iterator[Clause]:
    from weka_impute.algorithms.rules.pair_kernels import forced

    # Of two columns that say the same, one will do.
    twins = {max(pair) for pair in equations if len(pair) == 2} | {
        b for a, b in determined if a < b and (b, a) in determined
    }
    marks, shares = np.full((2, len(sample.columns), _LEVELS), np.nan)
    for column in sample.varied:
        values = _states(column)[: 0 if column.at in twins else None]
        marks[column.at, : len(values)], shares[column.at, : len(values)] = values, column.shares(values)
    owners, states = np.nonzero(~np.isnan(marks))[0], marks[~np.isnan(marks)]
    found = forced(sample.values, np.ascontiguousarray(owners), states, marks, shares, sample.evidence())
    block_of = {column: block for block in blocks for column in block.columns}
    causes: dict[tuple[Column, State], list[float]] = {}
    for state, at in np.argwhere(~np.isnan(found)):
        cause, target = sample.columns[owners[state]], sample.columns[at]
        backwards = (target.at, cause.at) in determined and _has_codes(target)
        if not (
            (cause.at, target.at) in determined
            or backwards
            or target in getattr(block_of.get(cause), "columns", ())
        ):
            causes.setdefault((cause, (target, float(found[state, at]))), []).append(float(states[state]))
            if len(causes) == _MOST_TRIED:
                break
    forcings: dict[frozenset[Among], Forcing] = {}
    for (cause, (target, value)), values in causes.items():
        if values := _sharp(sample, cause, values, target, value):
            tests = Among.of(cause, set(values), False), Among.of(target, {value})
            forcings.setdefault(frozenset(tests), Forcing(cause, values, (target, value)))
    named = _without_shortcuts(list(forcings.values()))
    for forcing in forcings.values():
        cause, values, (target, value) = forcing
        spelled = ", ".join(map(cause.spell, values))
        condition = f"{cause} = {spelled}" if len(values) == 1 else f"{cause} in ({spelled})"
        text = f"{target} = {target.spell(value)} if {condition}" if forcing in named else ""
        yield Clause.of(Among.of(cause, set(values), False), Among.of(target, {value}), text=text)


def _without_shortcuts(forcings: list[Forcing]) -> list[Forcing]:
    """Those that no chain of the others implies."""
    steps: dict[State, set[State]] = {}
    for cause, values, outcome in forcings:
        for value in values:
            steps.setdefault((cause, value), set()).add(outcome)
    kept = []
    for forcing in reversed(forcings):
        starts = [(forcing.cause, value) for value in forcing.states]
        for start in starts:
            steps[start].remove(forcing.outcome)
        if not all(forcing.outcome in _reached(start, steps) for start in starts):
            kept.append(forcing)
            for start in starts:
                steps[start].add(forcing.outcome)
    return kept


def _reached(start: State, steps: dict[State, set[State]]) -> set[State]:
    reached, new = set[State](), {start}
    while new:
        reached |= new
        new = set().union(*(steps.get(state, ()) for state in new)) - reached
    return reached


def _has_codes(column: Column) -> bool:
    return column.is_label or len(column.frequencies[0]) <= _CODES


def _states(column: Column) -> Floats:
    """The commonest labels or codes; or an amount's spike, as at zero."""
    values, shares = column.frequencies
    common = np.argsort(-shares, kind="stable")[:_LEVELS]
    if not _has_codes(column):
        common = common[:1] if shares[common[0]] >= 2 * shares[common[1]] else np.flatnonzero(values[:1] == 0)
    return values[common[shares[common] * len(column.observed) >= _FEWEST_ROWS]]


def _sharp(sample: Sample, cause: Column, states: list[float], target: Column, value: float) -> list[float]:
    """The states in which exceptions are far rarer than in the next state, as they are not along a trend."""
    causes, outcomes = sample.many[cause.at], sample.many[target.at]
    both = ~np.isnan(causes + outcomes)
    levels, codes, counts = np.unique(causes[both], return_inverse=True, return_counts=True)
    exceptions = np.bincount(codes, outcomes[both] != value)
    allowed = (
        0.004 if _has_codes(target) else 0.015
    )  # a wrong label is as likely a rare case as a typing error
    forcing = np.isin(levels, states) & (counts >= _FEWEST_ROWS) & (exceptions <= allowed * counts)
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

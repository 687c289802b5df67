"""Finds a label, or a zero, that forces a value on another column: who never smoked has no pack-years."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from weka_impute.algorithms.rules.clause import Among, Clause
from weka_impute.algorithms.rules.column import Column
from weka_impute.algorithms.rules.one_hot import OneHot
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.algorithms.rules.search.correlated import ranks
from weka_impute.table import Floats, Ints

_LEVELS, _CODES, _FEWEST_ROWS, _MOST_TRIED = 12, 4, 20, 300

_RAREST_SPIKE = 0.04
_STRONG = 0.85  # a correlation that ordinary columns reach

State = tuple[Column, float]


@dataclass(frozen=True)
class Forcing:
    cause: Column
    states: tuple[float, ...]
    outcome: State

    @property
    def tests(self) -> tuple[Among, Among]:
        return Among.of(self.cause, set(self.states), False), Among.of(self.outcome[0], {self.outcome[1]})

    @cached_property
    def condition(self) -> str:
        spelled = ", ".join(map(self.cause.spell, self.states))
        return f"{self.cause} = {spelled}" if len(self.states) == 1 else f"{self.cause} in ({spelled})"

    @property
    def consequence(self) -> str:
        return f"{self.outcome[0]} = {self.outcome[0].spell(self.outcome[1])}"


def find_forcings(
    sample: Sample,
    blocks: Sequence[OneHot],
    equations: Sequence[set[int]],
    determined: set[tuple[int, int]],
    banded: Sequence[set[int]],
    without: Collection[Column] = (),
) -> Iterator[Clause]:
    """Those between a number and its band, the `banded` pairs, are not named again."""
    forcings: dict[frozenset[Among], Forcing] = {}
    for (cause, outcome), states in _proposals(sample, blocks, equations, determined).items():
        if cause in without or outcome[0] in without:
            continue
        if states := _sharp(sample, cause, states, *outcome):
            forcing = Forcing(cause, states, outcome)
            forcings.setdefault(frozenset(forcing.tests), forcing)  # "B if A" and "not A if not B" are one
    news = [f for f in forcings.values() if {f.cause.at, f.outcome[0].at} not in banded]
    texts = _texts(_without_shortcuts(news))
    for forcing in forcings.values():
        yield Clause.of(*forcing.tests, text=texts.get(forcing, ""))


def _proposals(
    sample: Sample, blocks: Sequence[OneHot], equations: Sequence[set[int]], determined: set[tuple[int, int]]
) -> dict[tuple[Column, State], tuple[float, ...]]:
    """For a cause and an outcome, the states that seem to force it, unless another rule says so."""
    from weka_impute.algorithms.rules.search.pair_kernels import forced

    # Of two columns that say the same, one will do.
    twins = {max(pair) for pair in equations if len(pair) == 2}
    twins |= {max(pair) for pair in determined if pair[::-1] in determined}
    columns = sample.varied
    marks, shares = np.full((2, len(columns), _LEVELS), np.nan)
    for at, column in enumerate(columns):
        if column.at not in twins and len(common := _states(column)):
            marks[at, : len(common)], shares[at, : len(common)] = (
                part[common] for part in column.frequencies
            )
    owners, states = np.nonzero(~np.isnan(marks))[0].copy(), marks[~np.isnan(marks)]
    found = forced(
        sample.values[[column.at for column in columns]], owners, states, marks, shares, sample.evidence()
    )
    partners = {column: block.columns for block in blocks for column in block.columns}
    proposals: dict[tuple[Column, State], tuple[float, ...]] = {}
    for state, at in np.argwhere(~np.isnan(found)):
        cause, target = columns[owners[state]], columns[at]
        is_known = (cause.at, target.at) in determined or (
            (target.at, cause.at) in determined and _has_codes(target)
        )
        if not is_known and target not in partners.get(cause, ()) and len(proposals) < _MOST_TRIED:
            pair = cause, (target, float(found[state, at]))
            proposals[pair] = (*proposals.get(pair, ()), float(states[state]))
    return proposals


def _texts(forcings: Sequence[Forcing]) -> dict[Forcing, str]:
    """One line for the outcomes that share a condition, and one for lone conditions that share an outcome."""
    texts, conditions = {}, Counter(forcing.condition for forcing in forcings)
    for forcing in forcings:
        if conditions[forcing.condition] > 1:
            outcomes = (other.consequence for other in forcings if other.condition == forcing.condition)
            texts[forcing] = f"{' and '.join(outcomes)} if {forcing.condition}"
        else:
            lone = (
                f.condition for f in forcings if f.outcome == forcing.outcome and conditions[f.condition] == 1
            )
            texts[forcing] = f"{forcing.consequence} if {' or '.join(lone)}"
    return texts


def _without_shortcuts(forcings: list[Forcing]) -> list[Forcing]:
    """Those that no chain of the others implies."""
    steps: dict[State, set[State]] = {}
    for forcing in forcings:
        for value in forcing.states:
            steps.setdefault((forcing.cause, value), set()).add(forcing.outcome)
    kept = []
    for forcing in reversed(forcings):
        starts = [(forcing.cause, value) for value in forcing.states]
        for start in starts:
            steps[start].remove(forcing.outcome)
        if not all(forcing.outcome in _reached(start, steps) for start in starts):
            kept.append(forcing)
            for start in starts:
                steps[start].add(forcing.outcome)
    return kept[::-1]


def _reached(start: State, steps: dict[State, set[State]]) -> set[State]:
    reached, new = set[State](), {start}
    while new:
        reached |= new
        new = set().union(*(steps.get(state, ()) for state in new)) - reached
    return reached


def _has_codes(column: Column) -> bool:
    return column.is_label or len(column.frequencies[0]) <= _CODES


def _states(column: Column) -> Ints:
    """Among its frequencies, the commonest labels or codes; or an amount's spike, as at zero."""
    values, shares = column.frequencies
    fewest = _FEWEST_ROWS / len(column.observed)
    if _has_codes(column):
        common = np.argsort(-shares, kind="stable")[:_LEVELS]
        return common[shares[common] >= fewest]
    common = np.flatnonzero(shares >= max(fewest, _RAREST_SPIKE))
    if len(common) and (shares > shares.max() / 2).sum() == 1:
        return np.array([shares.argmax()])
    return common[(common == 0) & (values[0] == 0)]


def _is_spike(column: Column, value: float) -> bool:
    """Whether it stands apart from the other values, as no tail of a count or end of a scale does."""
    values, shares = column.frequencies
    return not column.is_label and bool(shares[values != value].max() < 0.15 * shares[values != value].sum())


def _by_correlation(state_share: float, other_share: float | Floats) -> float:
    """The share of rows that would have the state but another value, were the columns strongly correlated."""
    second = ranks(_STRONG)[1]
    return np.count_nonzero(second[: int(state_share * len(second))] > 1 - other_share) / len(second)


def _sharp(
    sample: Sample, cause: Column, states: tuple[float, ...], target: Column, value: float
) -> tuple[float, ...]:
    """The states in which exceptions are far rarer than in the next state, as they are not along a trend."""
    share, rest = cause.shares(np.array(states)).sum(), 1 - target.shares(np.array(value))
    if (
        not _is_spike(target, value)
        and _by_correlation(share, rest) * sample.many.shape[1] < 0.3 * sample.evidence()
    ):
        return ()
    causes, outcomes = sample.many[cause.at], sample.many[target.at]
    both = ~np.isnan(causes + outcomes)
    levels, codes, counts = np.unique(causes[both], return_inverse=True, return_counts=True)
    exceptions = np.bincount(codes, outcomes[both] != value)
    # A wrong label is as likely a rare case as a typing error.
    allowed = 0.004 if _has_codes(target) else 0.015
    forcing = np.isin(levels, states) & (counts >= _FEWEST_ROWS) & (exceptions <= allowed * counts)
    if not forcing.any() or forcing.all():
        return ()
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
    if is_sharp and not _is_spike(target, value):
        expected = _by_correlation(size / counts.sum(), exceptions.sum() / counts.sum()) * counts.sum()
        is_sharp = expected >= 0.4 * sample.evidence() + 10 * wrong
    return tuple(levels[forcing].tolist()) if is_sharp else ()

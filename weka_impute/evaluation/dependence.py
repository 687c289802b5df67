"""Which columns' gaps depend on the values or the gaps of other columns.

Each other column splits the rows in two in a few ways, and Fisher's exact test asks whether the gaps fall
evenly on both sides. An exact test stays valid for rare gaps, and at the tiny levels that Bonferroni's
correction asks of a wide table, where chi-square tests raise false alarms.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weka_impute.common.wording import listed, printable
from weka_impute.evaluation.results import value_text
from weka_impute.table import Attribute, Floats, Ints, Mask, Table

_QUANTILES = (0.1, 0.3, 0.5, 0.7, 0.9)
_QUANTILE_ROWS = 20_000
_SINGLE_LABELS = 12  # the commonest labels are each set against the rest
_MOST_LABELS = 500  # the rarer ones count as one
_NAME = 30
LEVEL = 0.05
MOST_PER_COLUMN = 3

# Beyond these, columns are left out or rows are sampled, so that `describe` stays quick.
_MOST_PAIRS = 2_000_000  # of columns
_MOST_STEPS = 4_000_000_000  # rows x pairs


class Splits(NamedTuple):
    """2 x 2 tables of counts. The first four fields broadcast to splits x columns with gaps."""

    gaps_inside: Ints
    inside: Ints
    gaps: Ints
    rows: Ints
    describe: Callable[[int, int, bool], str]  # the rows inside or outside a split, for a column with gaps


class Splitter:
    """Counts the given gaps on each side of a column's splits."""

    def __init__(self, gaps: Mask, random: np.random.Generator) -> None:
        self._gaps = np.ascontiguousarray(gaps, dtype=np.int32)
        self._totals = gaps.sum(axis=0)
        self._second_half = random.random(len(gaps)) < 0.5
        self._sample = random.permutation(len(gaps))

    def by_absence(self, values: Floats) -> Splits:
        absent = np.isnan(values)
        shared = self._gaps.compress(absent, axis=0).sum(axis=0, keepdims=True)

        def describe(split: int, column: int, inside: bool) -> str:
            return "it is missing" if inside else "it is present"

        return Splits(shared, np.array(absent.sum()), self._totals, np.array(len(values)), describe)

    def by_size(self, attribute: Attribute, values: Floats) -> Splits:
        """Low against high at several quantiles, and the middle against both ends."""
        cuts = self._cuts(values)
        groups = np.zeros(len(values), np.int8)
        for cut in cuts:
            groups += values > cut
        gaps, rows = (np.cumsum(counts, axis=0) for counts in self._tally(groups, len(cuts) + 1, values))
        gaps_inside, inside = gaps[:-1], rows[:-1]
        low, high = (1, 3) if len(cuts) == len(_QUANTILES) else (0, len(cuts) - 1)
        if len(cuts) > 1:
            gaps_inside = np.vstack([gaps_inside, gaps[high] - gaps[low]])
            inside = np.vstack([inside, rows[high] - rows[low]])

        def describe(split: int, column: int, inside: bool) -> str:
            name, texts = printable(attribute.name, _NAME), _distinct_texts(attribute, cuts)
            if split < len(cuts):
                return f"{name} {'<=' if inside else '>'} {texts[split]}"
            if inside:
                return f"{texts[low]} < {name} <= {texts[high]}"
            return f"{name} <= {texts[low]} or > {texts[high]}"

        return Splits(gaps_inside, inside, gaps[-1], rows[-1], describe)

    def by_label(self, attribute: Attribute, values: Floats) -> Splits:
        """Each common label against the rest, and with more than three, the labels with more gaps against
        those with fewer. Half of the rows choose those labels, and only the other half is counted."""
        groups, labels = _commonest_first(attribute, values)
        gaps, rows = self._tally(groups + len(labels) * self._second_half, 2 * len(labels), values)
        (gaps_a, gaps_b), (rows_a, rows_b) = np.split(gaps, 2), np.split(rows, 2)
        gaps, rows = gaps_a + gaps_b, rows_a + rows_b
        singles = 1 if len(labels) == 2 else min(len(labels), _SINGLE_LABELS)
        counts = np.broadcast_arrays(gaps[:singles], rows[:singles], gaps.sum(axis=0), rows.sum())
        chosen = gaps_a * rows_a.sum() > gaps_a.sum(axis=0) * rows_a
        if len(labels) > 3:
            held_out = (gaps_b * chosen).sum(0), (rows_b * chosen).sum(0), gaps_b.sum(0), rows_b.sum()
            counts = tuple(map(np.vstack, zip(counts, np.broadcast_arrays(*held_out), strict=True)))

        def describe(split: int, column: int, inside: bool) -> str:
            name = printable(attribute.name, _NAME)
            if len(labels) == 2:
                return f"{name} is {printable(labels[not inside], _NAME)}"
            named = [split] if split < singles else np.flatnonzero(chosen[:, column]).tolist()
            return f"{name} is {'' if inside else 'not '}{listed([labels[at] for at in named], 3, _NAME)}"

        return Splits(counts[0], counts[1], counts[2], counts[3], describe)

    def _cuts(self, values: Floats) -> Floats:
        rows = self._sample[:_QUANTILE_ROWS]
        known = values[rows][np.isfinite(values[rows])]
        if len(known) < _QUANTILE_ROWS // 10:
            known = values[np.isfinite(values)]
        below_top = known[known < known.max(initial=-np.inf)]
        if not len(below_top):
            return below_top
        return np.unique(np.quantile(known, _QUANTILES, method="lower").clip(max=below_top.max()))

    def _tally(self, groups: Ints, size: int, values: Floats) -> tuple[Ints, Ints]:
        """For each group, the gaps of each column and the rows, among the rows that have a value."""
        from scipy.sparse import csc_array

        groups = np.where(np.isnan(values), np.int32(size), groups).astype(np.int32, copy=False)
        starts = np.arange(len(groups) + 1, dtype=np.int32)
        members = csc_array((np.ones(len(groups), np.int32), groups, starts), shape=(size + 1, len(groups)))
        rows = np.bincount(groups, minlength=size)[:size, None]
        return (members @ self._gaps)[:size].astype(np.int64), rows


def _distinct_texts(attribute: Attribute, cuts: Floats) -> list[str]:
    for digits in range(5, 18):
        if len(set(texts := [value_text(attribute, cut, digits) for cut in cuts])) == len(cuts):
            break
    return texts


def _commonest_first(attribute: Attribute, values: Floats) -> tuple[Ints, list[str]]:
    """Each row's place among the labels that occur, and those labels. A gap's place means nothing."""
    codes = np.nan_to_num(values, nan=len(attribute.labels)).astype(np.intp)
    counts = np.bincount(codes, minlength=len(attribute.labels) + 1)
    order = np.argsort(-counts[:-1], kind="stable")[: np.count_nonzero(counts[:-1])]
    places = np.zeros(len(counts), np.int32)
    places[order] = np.arange(len(order)).clip(max=_MOST_LABELS)
    labels = [attribute.labels[code] for code in order[:_MOST_LABELS]]
    return places[codes], labels + ["(a rare label)"] * (len(order) > _MOST_LABELS)


@dataclass(frozen=True)
class Dependence:
    column: str  # whose gaps
    on: str
    where: str  # the rows in which the gaps are commoner
    share_there: float
    share_elsewhere: float
    p: float  # corrected for the number of tests


@dataclass(frozen=True)
class Dependences:
    """Up to three of each kind for a column, the strongest first."""

    on_values: tuple[Dependence, ...]
    on_gaps: tuple[Dependence, ...]
    tests: int
    rows: int  # that were tested
    columns: int  # whose gaps were tested
    columns_untested: int  # those with the fewest gaps, in a very wide table


def find_dependences(table: Table, predictors: Collection[int]) -> Dependences:
    """Test every column's gaps against the values of `predictors`, and against the other columns' gaps.

    If the gaps are missing completely at random, the chance of any finding at all is at most 5%.
    """
    gaps = table.gaps
    counts = gaps.sum(axis=0)
    partial = np.flatnonzero((counts > 0) & (counts < len(table)))
    others = sorted({*predictors, *partial.tolist()})
    if not len(partial):
        return Dependences((), (), 0, len(table), 0, 0)
    targets = np.sort(partial[np.argsort(-counts[partial], kind="stable")][: _MOST_PAIRS // len(others) + 1])
    random = np.random.default_rng(2**32)  # beyond the seeds that may have made the gaps
    rows: Ints | slice = slice(None)
    if len(table) > (most := _MOST_STEPS // (len(targets) * len(others))):
        rows = np.sort(random.choice(len(table), most, replace=False))
    gaps = gaps[rows][:, targets]
    splitter, log_factorials = Splitter(gaps, random), _log_factorials(len(gaps))
    on_values, on_gaps = _Evidence(targets, log_factorials), _Evidence(targets, log_factorials)
    for other in others:
        attribute, values = table.attributes[other], np.ascontiguousarray(table.cells[rows, other])
        if other in predictors and not np.isnan(values).all():
            split = splitter.by_label if attribute.is_nominal else splitter.by_size
            on_values.weigh(other, split(attribute, values))
        if counts[other]:
            on_gaps.weigh(other, splitter.by_absence(values))
    tests = on_values.tests + on_gaps.tests
    found = [evidence.significant(table.names, tests) for evidence in (on_values, on_gaps)]
    return Dependences(found[0], found[1], tests, len(gaps), len(targets), len(partial) - len(targets))


def log_fisher(hits: Ints, inside: Ints, gaps: Ints, rows: Ints, log_factorials: Floats) -> Floats:
    """The logarithm of a tight upper bound on Fisher's two-sided p, for more `hits` than chance gives.

    Each term of the tail is a smaller share of the one before, so a geometric series bounds their sum.
    """

    def log_choose(n: Ints, k: Ints) -> Floats:
        return log_factorials[n] - log_factorials[k] - log_factorials[n - k]

    first = log_choose(gaps, hits) + log_choose(rows - gaps, inside - hits) - log_choose(rows, inside)
    ratio = (gaps - hits) / (hits + 1) * (inside - hits) / (rows - gaps - inside + hits + 1)
    return np.minimum(0, math.log(2) + first - np.log1p(-ratio))


def _log_factorials(largest: int) -> Floats:
    from scipy.special import gammaln

    return gammaln(np.arange(largest + 1) + 1.0)


class _Evidence:
    """Keeps each column's strongest dependences of one kind."""

    _RECORD = np.dtype(
        [("log_p", float), ("on", int), ("split", int), ("inside", bool), ("there", float), ("rest", float)]
    )

    def __init__(self, targets: Ints, log_factorials: Floats) -> None:
        self._targets, self._log_factorials = targets, log_factorials
        self._kept = np.zeros((len(targets), MOST_PER_COLUMN), self._RECORD)
        self._describers: dict[int, Callable[[int, int, bool], str]] = {}
        self.tests = 0

    def weigh(self, other: int, splits: Splits) -> None:
        hits, inside, gaps, rows = np.broadcast_arrays(*splits[:4])
        testable = (inside > 0) & (inside < rows) & (gaps > 0) & (gaps < rows) & (self._targets != other)
        if not testable.any():
            return
        self.tests += int(testable.sum())
        excess = (hits * rows - inside * gaps).astype(float)
        variance = (inside * (rows - inside)).astype(float) * (gaps * (rows - gaps)) / np.maximum(rows, 1)
        odd = testable & (excess**2 > 2 * variance)  # the others are too near to chance to need a test
        hits, inside = np.where(excess > 0, hits, gaps - hits), np.where(excess > 0, inside, rows - inside)
        log_p = np.zeros(hits.shape)
        log_p[odd] = log_fisher(hits[odd], inside[odd], gaps[odd], rows[odd], self._log_factorials)
        places = np.flatnonzero(log_p.min(axis=0) < self._kept["log_p"].max(axis=1))
        at = log_p[:, places].argmin(axis=0), places
        shares = hits[at] / inside[at], (gaps[at] - hits[at]) / (rows[at] - inside[at])
        fields = log_p[at], np.full(len(places), other), at[0], excess[at] > 0, *shares
        weakest = self._kept["log_p"][places].argmax(axis=1)
        self._kept[places, weakest] = np.rec.fromarrays(fields, dtype=self._RECORD)
        self._describers[other] = splits.describe

    def significant(self, names: tuple[str, ...], tests: int) -> tuple[Dependence, ...]:
        kept, found = np.sort(self._kept, axis=1), []
        for place in np.argsort(kept["log_p"][:, 0], kind="stable").tolist():
            for log_p, other, split, inside, there, rest in kept[place].tolist():
                if log_p < 0 and (p := math.exp(log_p) * tests) <= LEVEL:
                    where = self._describers[other](split, place, inside)
                    found.append(Dependence(names[self._targets[place]], names[other], where, there, rest, p))
        return tuple(found)

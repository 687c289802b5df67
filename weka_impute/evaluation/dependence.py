"""Which columns' gaps depend on the values or the gaps of other columns.

Each other column splits the rows in two in a few ways, and Fisher's exact test asks whether the gaps fall
evenly on both sides. An exact test stays valid for rare gaps, and at the tiny levels that Bonferroni's
correction asks of a wide table, where chi-square tests raise false alarms.
"""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass

import numpy as np

from weka_impute.evaluation.splits import Splits, Splitter
from weka_impute.table import Floats, Ints, Table

LEVEL = 0.05
MOST_PER_COLUMN = 3

_MOST_PAIRS = 2_000_000  # of columns
_MOST_STEPS = 4_000_000_000  # rows x pairs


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

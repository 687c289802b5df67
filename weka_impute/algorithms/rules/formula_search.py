"""Proposes formulas: sums among the columns' values, and products as sums among their logarithms."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.rules.clause import Clause
from weka_impute.algorithms.rules.column import Column
from weka_impute.algorithms.rules.formula_fit import Term, fit_product, fit_sum
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.table import Floats, Ints

_ALL_CANDIDATES = (
    48  # of more columns than this, each is tried with its neighbours and its likeliest partners
)
_NEIGHBOURS, _PARTNERS, _SCREENED_ROWS = 4, 10, 512
_STEPS, _ROUNDS = 12, 3
_MOST_FAILURES = 40  # smooth curves give a proposal for every column, and no rule


class Proposal(NamedTuple):
    terms: tuple[Term, ...]  # the first is the sum, or the product, of the others
    coefficients: Floats  # of the others; exponents in a product
    is_product: bool

    @property
    def columns(self) -> set[int]:
        return {column.at for term in self.terms for column in term.columns}


class Space(NamedTuple):
    """Terms with their standardised values or logarithms."""

    terms: Sequence[Term]
    values: Floats
    scales: Floats
    noise: Floats  # the variance of the rounding
    is_product: bool

    @classmethod
    def of(cls, terms: Sequence[Term], values: Floats, errors: Floats, is_product: bool) -> "Space":
        if is_product:
            values, errors = np.log(np.abs(values)), errors / np.abs(values)
        seen = np.isfinite(values)
        counts = seen.sum(axis=1).clip(1)
        centred = values - (values.sum(axis=1, where=seen) / counts)[:, None]
        centred[~seen] = np.nan
        scales = np.sqrt((centred**2).sum(axis=1, where=seen) / counts)
        noise = (errors**2).sum(axis=1, where=seen) / (3 * counts * scales**2)
        centred /= scales[:, None]
        return cls(terms, centred, scales, noise, is_product)

    def take(self, positions: Sequence[int]) -> "Space":
        at = np.array(positions, dtype=np.intp)
        terms = [self.terms[position] for position in positions]
        return Space(terms, self.values[at], self.scales[at], self.noise[at], self.is_product)

    def search(
        self, targets: Ints, candidates: Ints, steps: int = _STEPS, runs: bool = False
    ) -> list[Proposal]:
        from weka_impute.algorithms.rules.selection_kernels import select

        candidates = np.where(candidates == targets[:, None], -1, candidates)
        found, coefficients, _, _ = select(self.values, self.noise, targets, candidates, steps, runs)
        proposals = []
        for position, way in np.argwhere(found[:, :, 0] >= 0):
            target, used = targets[position], found[position, way] >= 0
            others = found[position, way, used]
            slopes = coefficients[position, way, used] * self.scales[target] / self.scales[others]
            proposals.append(
                Proposal(tuple(self.terms[at] for at in (target, *others)), slopes, self.is_product)
            )
        return proposals

    def search_all(self) -> list[Proposal]:
        if len(self.terms) < 2:
            return []
        return self.search(np.arange(len(self.terms)), _candidates(self.values), runs=not self.is_product)


def find_formulas(sample: Sample, known: Sequence[set[int]]) -> list[Clause]:
    """Equations that do not follow from `known` ones or from each other, the shortest first."""
    columns = [column for column in sample.varied if not column.is_label]
    if len(columns) < 2:
        return []
    values, errors = _without_extremes(columns)
    terms = [Term.of(column) for column in columns]
    sums = Space.of(terms, values, errors, False)
    amounts = [
        at for at, column in enumerate(columns) if not column.is_date and len(column.frequencies[0]) > 2
    ]
    products = Space.of([terms[at] for at in amounts], values[amounts], errors[amounts], True)

    judge = _Judge(sample, known)
    judge.consider([*sums.search_all(), *products.search_all(), *_logarithms(sums, products)])
    # A column that a formula defines can hide others, which would have used the columns that define it.
    defined = 0
    for _ in range(_ROUNDS - 1):
        if defined == (defined := len(judge.defined)):
            break
        spaces = (
            s.take([at for at, t in enumerate(s.terms) if t.columns[0] not in judge.defined])
            for s in (sums, products)
        )
        judge.consider([proposal for space in spaces for proposal in space.search_all()])
    return judge.formulas


class _Judge:
    def __init__(self, sample: Sample, known: Sequence[set[int]]) -> None:
        self._sample, self._failures = sample, 0
        self._equations = list(known)
        self.formulas: list[Clause] = []
        self.defined: set[Column] = set()
        self._tried: set[frozenset[str]] = set()

    def consider(self, proposals: Sequence[Proposal]) -> None:
        for proposal in sorted(proposals, key=lambda proposal: len(proposal.columns)):
            name = frozenset([str(proposal.is_product), *(term.text for term in proposal.terms)])
            if name in self._tried or self._failures > _MOST_FAILURES + 2 * len(self.formulas):
                continue
            self._tried.add(name)
            if are_tied(proposal.columns, self._equations):
                continue
            fit = fit_product if proposal.is_product else fit_sum
            formula = fit(proposal.terms, proposal.coefficients, self._sample)
            if formula is None:
                self._failures += 1
            elif not are_tied(columns := {column.at for column in formula.columns}, self._equations):
                self.formulas.append(formula)
                self._equations.append(columns)
                self.defined.add(formula.columns[0])


def implied(columns: set[int], equations: Sequence[set[int]]) -> set[int]:
    """The columns, and those that follow from them by equations between these sets of columns."""
    known = set(columns)
    while new := {min(rest) for equation in equations if len(rest := equation - known) == 1}:
        known |= new
    return known


def are_tied(columns: set[int], equations: Sequence[set[int]]) -> bool:
    return any(at in implied(columns - {at}, equations) for at in columns)


def _without_extremes(columns: Sequence[Column]) -> tuple[Floats, Floats]:
    """The values, in days for dates, and their rounding errors. Leaving cells out cannot break a rule."""
    values = np.array([column.sample for column in columns])
    ends = np.array([(v := c.frequencies[0])[[len(v) // 20, -1 - len(v) // 20]] for c in columns])
    width = ends[:, 1:] - ends[:, :1]
    values[(values < ends[:, :1] - width) | (values > ends[:, 1:] + width)] = np.nan
    errors = np.array([column.support.rounding_error(column.sample) for column in columns])
    errors[[column.is_exact for column in columns]] = 0
    units = np.array([[column.unit] for column in columns])
    return values / units, errors / units


def _candidates(values: Floats) -> Ints:
    """For each column: all; or its neighbours, its closest partners, and those of what the closest leaves."""
    count = len(values)
    if count <= _ALL_CANDIDATES:
        return np.tile(np.arange(count), (count, 1))
    part = values[:, :_SCREENED_ROWS].astype(np.float32)
    seen, zeroed = ~np.isnan(part), np.nan_to_num(part)
    weights = seen.astype(np.float32)
    squares = zeroed**2 @ weights.T + 1e-6
    products = zeroed @ zeroed.T
    strengths = products**2 / (squares * squares.T) * (1 - 1 / (weights @ weights.T).clip(1)) ** 8
    np.fill_diagonal(strengths, 0)
    every, closest = np.arange(count), strengths.argmax(axis=1)
    left = part - (products[every, closest] / squares[closest, every])[:, None] * part[closest]
    left = np.nan_to_num(left - (np.nansum(left, axis=1) / (~np.isnan(left)).sum(axis=1).clip(1))[:, None])
    further = (left @ zeroed.T) ** 2 / squares.diagonal()
    partners = [np.argpartition(-scores, _PARTNERS, axis=1)[:, :_PARTNERS] for scores in (strengths, further)]
    around = (every[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)) % count
    candidates = np.sort(np.hstack([around, *partners]), axis=1)
    candidates[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = -1
    return candidates


def _logarithms(sums: Space, products: Space) -> Iterator[Proposal]:
    """A column that is the logarithm of another."""
    positive = products.take(
        [at for at, term in enumerate(products.terms) if term.columns[0].support.low >= 0]
    )
    if not positive.terms:
        return
    terms = [*sums.terms, *(Term.of(term.columns[0], "log") for term in positive.terms)]
    values, scales, noise = (np.concatenate(pair) for pair in zip(sums[1:4], positive[1:4], strict=True))
    both = Space(terms, values, scales, noise, False)
    count, targets = len(sums.terms), np.arange(len(sums.terms), len(terms))
    owners = np.array([term.columns[0].at for term in terms])
    candidates = _candidates(both.values)[count:] if count > _ALL_CANDIDATES else np.arange(count)[None]
    others = (candidates < count) & (owners[candidates] != owners[count:, None])
    yield from both.search(targets, np.where(others, candidates, -1), steps=1)

"""Finds formulas: sums among the columns' values, and products as sums among their logarithms."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from weka_impute.algorithms.rules.clause import Clause, Comparison
from weka_impute.algorithms.rules.column import Column
from weka_impute.algorithms.rules.formula_fit import fit_product, fit_sum
from weka_impute.algorithms.rules.network import are_tied
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.algorithms.rules.space import Proposal, Selection, Space
from weka_impute.algorithms.rules.term import CLOCK, FACTORS, LOG, SUMMANDS, Term
from weka_impute.table import Floats

_STEPS, _ROUNDS = 12, 3
_NOISE_ROWS = 256
_COMPOUND_TARGETS, _COMPOUND_INPUTS, _COMPOUND_ROWS, _COMPOUND_VARIANCE = 8, 4, 384, 0.2
_MOST_FAILURES = 40  # smooth curves give a proposal for every column, and no rule


def find_formulas(sample: Sample, known: Sequence[set[int]]) -> list[Clause]:
    """Equations that do not follow from each other, or from those between the `known` sets of columns."""
    columns = [column for column in sample.varied if not column.is_label]
    if len(columns) < 2:
        return []
    values, errors = _without_extremes(columns)
    terms = [Term((column,)) for column in columns]
    sums = Space.of(terms, False, values, errors)
    products = Space.of(terms, True, values, errors)
    products = products.take(
        [at for at, c in enumerate(columns) if not c.is_date and len(c.frequencies[0]) > 2]
    )

    judge = _Judge(sample, known)
    first = [(space, _select(space)) for space in (sums, products)]
    proposals = [
        *first[0][1].proposals,
        *first[1][1].proposals,
        *_logarithms(sums, products),
        *_clocks(sums, sample),
    ]
    judge.consider([proposal for proposal in proposals if not _may_hide_a_sum(proposal)])
    # A column that a formula defines can hide other formulas, which use the columns that define it.
    defined = 0
    for _ in range(_ROUNDS - 1):
        if defined == (defined := len(judge.defined)):
            break
        for space in (sums, products):
            left = space.take(
                [at for at, term in enumerate(space.terms) if term.columns[0] not in judge.defined]
            )
            judge.consider(
                [proposal for proposal in _select(left).proposals if not _may_hide_a_sum(proposal)]
            )
    if inputs := _nearly_explained(first, judge.defined):
        raw = {column: (values[at, :_COMPOUND_ROWS], errors[at, :64]) for at, column in enumerate(columns)}
        judge.consider(
            [proposal for space in (sums, products) for proposal in _compounds(space, inputs, raw)]
        )
    judge.consider(proposals)
    return _without_combinations(judge.formulas)


class _Judge:
    """Tests proposals, the shortest first."""

    def __init__(self, sample: Sample, known: Sequence[set[int]]) -> None:
        self._sample, self._equations, self._failures = sample, list(known), 0
        self._tried: set[tuple[bool, frozenset[Term]]] = set()
        self.formulas: list[Clause] = []
        self.defined: set[Column] = set()

    def consider(self, proposals: Sequence[Proposal]) -> None:
        for proposal in sorted(proposals, key=lambda proposal: (len(proposal.columns), len(proposal.terms))):
            name = proposal.is_product, frozenset(proposal.terms)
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


def _without_extremes(columns: Sequence[Column]) -> tuple[Floats, Floats]:
    """The values, in days for dates, and their rounding errors. Leaving cells out cannot break a rule."""
    values = np.array([column.sample for column in columns])
    ends = np.array([(v := c.frequencies[0])[[len(v) // 20, -1 - len(v) // 20]] for c in columns])
    width = ends[:, 1:] - ends[:, :1]
    values[(values < ends[:, :1] - width) | (values > ends[:, 1:] + width)] = np.nan
    errors = np.array([c.support.rounding_error(c.sample[:_NOISE_ROWS]) * (not c.is_exact) for c in columns])
    units = np.array([[column.unit] for column in columns])
    return values / units, errors / units


def _select(space: Space) -> Selection:
    return space.select(np.arange(len(space.terms)), space.candidates(), _STEPS, runs=not space.is_product)


def _may_hide_a_sum(proposal: Proposal) -> bool:
    """Where a and b are close, a + b passes for twice the root of a * b. Such powers are tried last."""
    powers = np.abs(np.append(proposal.coefficients, 1))
    return proposal.is_product and len(powers) > 3 and powers.max() > 1.5 * powers.min()


def _logarithms(sums: Space, products: Space) -> list[Proposal]:
    """A column that is the logarithm of another. Over a narrow range, a logarithm is a straight line."""
    signs = [term.columns[0].support.low >= 0 for term in products.terms]
    logs = products.take(np.flatnonzero((products.scales > 0.03) & np.array(signs, dtype=bool)))
    if not logs.terms:
        return []
    both, count = (
        sums.joined(logs._replace(terms=[Term(term.columns, LOG) for term in logs.terms])),
        len(sums.terms),
    )
    owners = np.array([term.columns[0].at for term in both.terms])
    candidates = both.candidates()[count:]
    others = (candidates < count) & (owners[candidates] != owners[count:, None])
    return both.select(np.arange(count, len(owners)), np.where(others, candidates, -1), steps=1).proposals


def _clocks(sums: Space, sample: Sample) -> list[Proposal]:
    """Durations between times of day that are written as hhmm."""
    is_clock = np.array([term.columns[0].support.is_clock for term in sums.terms])
    if is_clock.sum() < 2:
        return []
    terms = [Term(sums.terms[at].columns, CLOCK) for at in np.flatnonzero(is_clock).tolist()]
    minutes = np.array([term.values(sample.cells) for term in terms])
    both = Space.of(terms, False, minutes, minutes * 0 + 0.5).joined(sums.take(np.flatnonzero(~is_clock)))
    return both.select(np.arange(len(terms)), both.candidates()[: len(terms)], steps=3).proposals


def _nearly_explained(
    selections: Sequence[tuple[Space, Selection]], defined: set[Column]
) -> dict[Column, list[Column]]:
    """The columns that a few others explain well but by no formula, with those others."""
    fits: dict[Column, list[tuple[float, list[Column]]]] = {}
    for space, selection in selections:
        for at in np.flatnonzero(selection.variances < _COMPOUND_VARIANCE).tolist():
            picked = [
                space.terms[pick].columns[0] for pick in selection.picks[at, :_COMPOUND_INPUTS] if pick >= 0
            ]
            if (target := space.terms[at].columns[0]) not in defined and not set(picked[:2]) & defined:
                fits.setdefault(target, []).append((float(selection.variances[at]), picked))
    inputs = {}
    for target in sorted(fits, key=lambda column: min(variance for variance, _ in fits[column])):
        ranked = itertools.zip_longest(
            *(picked for _, picked in sorted(fits[target], key=lambda fit: fit[0]))
        )
        if (
            len(columns := [c for c in dict.fromkeys(itertools.chain(*ranked)) if c]) > 1
            and not target.is_date
        ):
            inputs[target] = sorted(columns[:_COMPOUND_INPUTS], key=lambda column: column.at)
    return dict(itertools.islice(inputs.items(), _COMPOUND_TARGETS))


def _compounds(
    space: Space, inputs: dict[Column, list[Column]], raw: dict[Column, tuple[Floats, Floats]]
) -> list[Proposal]:
    """Sums of products, such as price * count + fee, or products of sums, such as won / (won + lost)."""
    shapes = FACTORS if space.is_product else SUMMANDS
    plain = set(space.terms)
    wanted = {
        Term((c,)): list(_terms_of(columns, list(shapes)))
        for c, columns in inputs.items()
        if Term((c,)) in plain
    }
    used = dict.fromkeys(itertools.chain(wanted, *wanted.values()))
    by_shape = {shape: terms for shape in shapes if (terms := [term for term in used if term.shape == shape])}
    if not by_shape:
        return []
    values, errors = [], []
    for shape, terms in by_shape.items():
        parts, slack = (
            np.array([[raw[c][k] for c in t.columns] for t in terms]).swapaxes(0, 1) for k in (0, 1)
        )
        values.append(shapes[shape](1.0, *parts))
        first = parts[:, :, : slack.shape[2]]
        moved = (shapes[shape](1.0, *(first + slack * one[:, None, None])) for one in np.eye(len(parts)))
        errors.append(sum(np.abs(other - values[-1][:, : slack.shape[2]]) for other in moved))
    built = Space.of(
        [*itertools.chain(*by_shape.values())], space.is_product, np.vstack(values), np.vstack(errors)
    )
    both = space.take([at for at, term in enumerate(space.terms) if term in used]).joined(built)
    place = {term: at for at, term in enumerate(both.terms)}
    candidates = np.full((len(wanted), max(map(len, wanted.values()))), -1)
    for row, terms in zip(candidates, wanted.values(), strict=True):
        row[: len(terms)] = [place.get(term, -1) for term in terms]
    return both.select(np.array([place[term] for term in wanted]), candidates, steps=6).proposals


def _terms_of(columns: Sequence[Column], shapes: Sequence[str]) -> Iterator[Term]:
    yield from (Term((column,)) for column in columns)
    for shape in shapes:
        choose = itertools.permutations if "/" in shape else itertools.combinations
        for chosen in choose(columns, shape.count("{}")):
            dates, largest = sum(column.is_date for column in chosen), chosen[0].frequencies[0][-1]
            is_rate = len(chosen) > 1 or (1 < largest <= 100 if "100" in shape else largest <= 1)
            if is_rate and (not dates or (dates == 2 and " - " in shape)):
                yield Term(chosen, shape)


def _without_combinations(formulas: Sequence[Clause]) -> list[Clause]:
    """A sum of other sums deduces cells that they cannot deduce one by one, but it is not worth naming."""
    result, basis = [], list[dict[int, float]]()
    for rule in formulas:
        test = rule.tests[0]
        if isinstance(test, Comparison) and test.formula.is_linear:
            row = {product[0].column: c for product, c in test.formula.terms if product}
            row = {column.at: row[column.at] * column.spread for column in rule.columns}
            columns = sorted(set(row).union(*basis))
            if all(any(at in other for other in basis) for at in row):
                matrix = np.array([[other.get(at, 0.0) for at in columns] for other in (*basis, row)])
                if np.linalg.matrix_rank(matrix / np.abs(matrix).max(axis=1, keepdims=True), tol=1e-5) == len(
                    basis
                ):
                    result.append(replace(rule, text=""))
                    continue
            basis.append(row)
        result.append(rule)
    return result

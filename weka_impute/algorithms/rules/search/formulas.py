"""Finds formulas: sums among the columns' values, and products as sums among their logarithms."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from weka_impute.algorithms.rules.clause import Clause, Comparison
from weka_impute.algorithms.rules.column import Column
from weka_impute.algorithms.rules.network import are_tied
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.algorithms.rules.search.formula_fit import fit_product, fit_sum
from weka_impute.algorithms.rules.search.space import Proposal, Selection, Space
from weka_impute.algorithms.rules.search.term import CLOCK, FACTORS, LOG, SUMMANDS, Term
from weka_impute.table import Floats

_STEPS, _ROUNDS = 12, 3
_NOISE_ROWS, _RUN_ROWS = 256, 1024
_COMPOUND_TARGETS, _COMPOUND_INPUTS, _COMPOUND_ROWS, _COMPOUND_BEND = 5, 4, 384, 0.7
_FINE = 1e-5  # the share of a column's variance that is rounding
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

    spaces, verifier = (sums, products), _Verifier(sample, known)
    selections = [_select(space) for space in spaces]
    proposals = [
        *(proposal for selection in selections for proposal in selection.proposals),
        *_logarithms(sums, products),
        *_clocks(sums, sample),
        *_long_sums(terms, values, errors),
    ]
    verifier.consider(itertools.filterfalse(_may_hide_a_sum, proposals))
    if verifier.formulas:  # an exact sum outshines a rounded rate between two of its columns
        fine = sums.take(np.flatnonzero(sums.noise < _FINE))
        verifier.consider(fine.select(np.arange(len(fine.terms)), fine.candidates(), steps=1).proposals)
    _search_without_defined(spaces, verifier)
    if inputs := _nearly_explained(zip(spaces, selections, strict=True), verifier.defined):
        raw = values[:, :_COMPOUND_ROWS], {column: at for at, column in enumerate(columns)}
        verifier.consider(proposal for space in spaces for proposal in _compounds(space, inputs, *raw))
    verifier.consider(proposals)
    return _without_combinations(verifier.formulas)


class _Verifier:
    """Tests proposals, the shortest first."""

    def __init__(self, sample: Sample, known: Sequence[set[int]]) -> None:
        self._sample, self._known, self._failures = sample, known, 0
        self._tried: set[tuple[bool, frozenset[Term]]] = set()
        self.formulas: list[Clause] = []
        self.defined: set[Column] = set()

    def consider(self, proposals: Iterable[Proposal]) -> None:
        for proposal in sorted(proposals, key=_length):
            name = proposal.is_product, frozenset(proposal.terms)
            if name in self._tried or self._failures > _MOST_FAILURES + 2 * len(self.formulas):
                continue
            self._tried.add(name)
            # A rough formula gives way to an exact one: end = 1.0005 * start to end = start + 1.
            rough = [rule for rule in self.formulas if _is_rough(rule) and rule.positions <= proposal.columns]
            equations = [*self._known, *(rule.positions for rule in self.formulas if rule not in rough)]
            if are_tied(proposal.columns, equations):
                continue
            fit = fit_product if proposal.is_product else fit_sum
            formula = fit(proposal.terms, proposal.coefficients, self._sample)
            if formula is None:
                self._failures += 1
            elif not (rough and _is_rough(formula)) and not are_tied(formula.positions, equations):
                self.formulas = [*(rule for rule in self.formulas if rule not in rough), formula]
                self.defined.add(formula.columns[0])


def _search_without_defined(spaces: Sequence[Space], verifier: _Verifier) -> None:
    """A column that a formula defines can hide other formulas, which use the columns that define it."""
    searched_without = 0
    for _ in range(_ROUNDS - 1):
        if len(verifier.defined) == searched_without:
            return
        searched_without = len(verifier.defined)
        for space in spaces:
            left = [at for at, term in enumerate(space.terms) if term.columns[0] not in verifier.defined]
            verifier.consider(itertools.filterfalse(_may_hide_a_sum, _select(space.take(left)).proposals))


def _is_rough(formula: Clause) -> bool:
    """Whether it holds only up to rounding."""
    return any(isinstance(test, Comparison) and test.rounded for test in formula.tests)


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


def _length(proposal: Proposal) -> tuple[int, ...]:
    """A plain rate comes before a line with an offset, which would fit its coefficient less closely."""
    size, divisions = len(proposal.columns), sum("/" in term.shape for term in proposal.terms)
    return size, divisions, len(proposal.terms), size == 2 and not proposal.is_product


def _long_sums(terms: Sequence[Term], values: Floats, errors: Floats) -> Iterator[Proposal]:
    """Plain sums of neighbours, which show in fewer complete rows than a regression needs."""
    from weka_impute.algorithms.rules.search.selection_kernels import run_sums

    rows = np.ascontiguousarray(values[:, :_RUN_ROWS].T)
    for first, last, sign in run_sums(rows, np.nan_to_num(np.fmax.reduce(errors, axis=1))):
        run = terms[first : last + 1] if first < last else terms[last : first + 1][::-1]
        yield Proposal(tuple(run), np.full(len(run) - 1, float(sign)), False)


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
    both = sums.joined(logs._replace(terms=[Term(term.columns, LOG) for term in logs.terms]))
    count = len(sums.terms)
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
    selections: Iterable[tuple[Space, Selection]], defined: set[Column]
) -> dict[Column, list[Column]]:
    """The columns that a few others explain well, but along a curve, with those others."""
    fits: dict[Column, list[tuple[float, list[Column]]]] = {}
    for space, selection in selections:
        for at in np.flatnonzero(selection.bends > _COMPOUND_BEND).tolist():
            picked = [
                space.terms[pick].columns[0] for pick in selection.picks[at, :_COMPOUND_INPUTS] if pick >= 0
            ]
            if (target := space.terms[at].columns[0]) not in defined and not set(picked[:2]) & defined:
                fits.setdefault(target, []).append((-float(selection.bends[at]), picked))
    inputs = {}
    for target in sorted(fits, key=lambda column: min(bend for bend, _ in fits[column])):
        best_first = (picked for _, picked in sorted(fits[target], key=lambda fit: fit[0]))
        columns = [c for c in dict.fromkeys(itertools.chain(*itertools.zip_longest(*best_first))) if c]
        if len(columns) > 1 and not target.is_date:
            inputs[target] = sorted(columns[:_COMPOUND_INPUTS], key=lambda column: column.at)
    return dict(itertools.islice(inputs.items(), _COMPOUND_TARGETS))


def _compounds(
    space: Space, inputs: dict[Column, list[Column]], values: Floats, rows: dict[Column, int]
) -> list[Proposal]:
    """Sums of products, such as price * count + fee, or products of sums, such as won / (won + lost)."""
    shapes = FACTORS if space.is_product else SUMMANDS
    noise = {
        term.columns[0]: variance for term, variance in zip(space.terms, space.noise.tolist(), strict=True)
    }
    wanted = {Term((c,)): list(_terms_of(columns, shapes)) for c, columns in inputs.items() if c in noise}
    used = dict.fromkeys(itertools.chain(wanted, *wanted.values()))
    by_shape = {shape: terms for shape in shapes if (terms := [term for term in used if term.shape == shape])}
    if not by_shape:
        return []
    parts = [
        shapes[shape](1.0, *values[np.transpose([[rows[c] for c in t.columns] for t in terms])])
        for shape, terms in by_shape.items()
    ]
    built = Space.of(
        [*itertools.chain(*by_shape.values())], space.is_product, np.vstack(parts), np.zeros((1, 0))
    )
    # A difference can be far less precise than its terms; the test of a proposal is exact.
    built.noise[:] = [10 * sum(noise.get(column, 0) for column in term.columns) for term in built.terms]
    both = space.take([at for at, term in enumerate(space.terms) if term in used]).joined(built)
    place = {term: at for at, term in enumerate(both.terms)}
    candidates = np.full((len(wanted), max(map(len, wanted.values()))), -1)
    for row, terms in zip(candidates, wanted.values(), strict=True):
        row[: len(terms)] = [place.get(term, -1) for term in terms]
    return both.select(np.array([place[term] for term in wanted]), candidates, steps=6).proposals


def _terms_of(columns: Sequence[Column], shapes: Iterable[str]) -> Iterator[Term]:
    yield from (Term((column,)) for column in columns)
    numbers = [column for column in columns if not column.is_date]
    for shape in shapes:
        count, usable = shape.count("{}"), numbers
        if count == 1:  # a rate, as a fraction or in percent
            low, high = (1, 100) if "100" in shape else (-np.inf, 1)
            usable = [column for column in numbers if low < column.frequencies[0][-1] <= high]
        choose = itertools.permutations if "/" in shape else itertools.combinations
        yield from (Term(chosen, shape) for chosen in choose(usable, count))
        if shape == "({} - {})":
            yield from (Term(pair, shape) for pair in choose([c for c in columns if c.is_date], 2))


def _without_combinations(formulas: Sequence[Clause]) -> list[Clause]:
    """A sum of other sums deduces cells that they cannot deduce one by one, but it is not worth naming."""
    result, basis = [], list[dict[int, float]]()
    for rule in formulas:
        test = rule.tests[0]
        if isinstance(test, Comparison) and test.formula.is_linear:
            row = {product[0].column: c for product, c in test.formula.terms if product}
            row = {column.at: row[column.at] * column.spread for column in rule.columns}
            if _is_combination(row, basis):
                result.append(replace(rule, text=""))
                continue
            basis.append(row)
        result.append(rule)
    return result


def _is_combination(row: dict[int, float], basis: list[dict[int, float]]) -> bool:
    columns = sorted(set().union(*basis))
    if not row.keys() <= set(columns):
        return False
    matrix = np.array([[other.get(at, 0.0) for at in columns] for other in (*basis, row)])
    return int(np.linalg.matrix_rank(matrix / np.abs(matrix).max(axis=1, keepdims=True), tol=1e-5)) == len(
        basis
    )

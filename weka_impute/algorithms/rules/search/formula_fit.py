"""Turns a proposed formula into one with round coefficients, and tests it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.rules.clause import Clause, Comparison, calibrated
from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.rules.polynomial import Polynomial, in_cells
from weka_impute.algorithms.rules.sample import Sample
from weka_impute.algorithms.rules.search.coefficient import Coefficient, simplest, simplest_together
from weka_impute.algorithms.rules.search.term import LOG, LOG10, PLAIN, SUMMANDS, Term
from weka_impute.algorithms.support import tally
from weka_impute.table import DAY, Floats, Mask

_EXCEPTIONS = 0.05  # the share of rows that may break a formula
_COARSEST = 0.08  # the most room that rounding may leave the defined column, in spreads


class Scored(NamedTuple):
    """A formula that holds. Of two forms of it, the one with the lower figures is kept."""

    rule: Clause
    exceptions: int  # in percent of the rows
    rounded: int  # the columns whose rounding it must allow for
    rounds_inputs: bool

    @property
    def is_computed(self) -> bool:
        return not (self.exceptions or self.rounds_inputs)


def fit_sum(terms: Sequence[Term], slopes: Floats, sample: Sample) -> Clause | None:
    """`terms[0]` is about `slopes @ terms[1:]` plus a constant. Any of the terms may become the subject."""
    if terms[0].shape == LOG and abs(abs(slopes[0]) / math.log(10) - 1) < 0.01:
        terms, slopes = [Term(terms[0].columns, LOG10), *terms[1:]], slopes / math.log(10)
    values = np.array([term.values(sample.cells) for term in terms])
    values, cells = values[:, np.isfinite(values).all(axis=0)], _complete(terms, sample)
    if (fit := _refitted(values, slopes)) is None:
        return None
    values, weights, slack = fit
    noise = 4 * max(column.support.noise for term in terms for column in term.columns)
    slack[1:] += noise * np.abs(weights[:, None] * values).mean(axis=1).sum() / values[1:].std(axis=1)
    # The rounding of a product grows with it, which least squares does not expect.
    slack *= 4 if any(term.shape in SUMMANDS for term in terms) else 1
    is_thin = min(len(tally(row)[0]) for row in values) <= len(terms) + 1
    best = None
    for subject, coefficients in _ways(terms, weights, slack, values.mean(axis=1))[:3]:
        longest = max(c.length for c in coefficients)
        is_sure = _is_convincing(coefficients, slack / np.abs(weights))
        if (is_thin and longest > (1 if len(terms) == 2 else 3)) or (longest >= 3 and not is_sure):
            continue  # with odd coefficients, some line runs near any few points
        rest = (np.array([[c.value] for c in coefficients]) * values).sum(axis=0)
        for constant in _constants(rest, values[subject], noise):
            scored = _tested(*_sum(terms, subject, coefficients, constant), cells, sample)
            if scored and (is_sure or scored.is_computed):
                best = _better(best, scored)
                if scored.rounded <= 1:
                    break
        if best and (best.rounded > 1 or not best.rounds_inputs):
            break
    return best and (_with_rare_term(best.rule, terms, weights, sample) or best.rule)


def _refitted(values: Floats, slopes: Floats) -> tuple[Floats, Floats, Floats] | None:
    """The values without outliers, the weights that make their sum constant, and each weight's slack."""
    weights, slack = np.append(1.0, -slopes), np.zeros(len(values))
    for _ in range(2):
        parts = weights[:, None] * values
        kept = values[:, _inliers(parts.sum(axis=0), np.abs(parts).sum(axis=0))]
        if (np.abs(slopes) == 1).all():
            break
        if (fit := _least_squares(kept)) is None:
            return None
        weights, slack = fit
    return kept, weights, slack


def _constants(rest: Floats, subject: Floats, noise: float) -> Iterator[Coefficient]:
    """What may bring the rest to zero: nothing, or a short number near its mean."""
    mean, spread = float(rest.mean()), float(rest.std())
    room = (0.3 + 3 / math.sqrt(len(rest))) * spread + noise * np.abs(subject).mean()
    is_dust = abs(mean) <= 1e-7 * subject.std()
    if is_dust or abs(mean) <= spread + room:
        yield Coefficient(0, 0.0)
    if not is_dust:
        yield simplest(-mean, room, fractions=False)


def fit_product(terms: Sequence[Term], exponents: Floats, sample: Sample) -> Clause | None:
    """`terms[0]` is about a constant times the other terms to these powers."""
    found = np.append(-1.0, exponents)
    found /= np.abs(found).min()
    powers = np.rint(found)
    if np.abs(found - powers).max() > 0.12 or np.abs(powers).max() > 4:
        return None
    values = np.array([term.values(sample.cells) for term in terms])
    cells = _complete(terms, sample)
    values = values[:, (np.isfinite(values) & (values != 0)).all(axis=0)]
    ratios = np.prod(values ** -powers[:, None], axis=0)
    middle = np.median(ratios)
    ratios = ratios[_inliers(ratios, np.abs(ratios))]
    slack = float(5 * ratios.std() / abs(middle) / math.sqrt(len(ratios))) + 1e-13
    if not math.isfinite(slack) or not 1e-100 < abs(middle) < 1e100:
        return None
    # The subject is a column to the first power, by choice one that stands alone on its side.
    subjects = [at for at, term in enumerate(terms) if abs(powers[at]) == 1 and term.shape == PLAIN]
    subjects.sort(key=lambda at: ((np.sign(powers) == powers[at]).sum(), -terms[at].columns[0].at))
    for at, term in enumerate(terms):
        if middle < 0 and term.shape == "({} - {})" and powers[at] % 2:
            terms, middle = [*terms[:at], Term(term.columns[::-1], term.shape), *terms[at + 1 :]], -middle
    best = None
    for subject in subjects:
        constant = float(middle ** -powers[subject])
        for factor in dict.fromkeys(simplest(constant, abs(constant) * slack * wide) for wide in (4, 0.3)):
            formula = _product(terms, subject, powers * -powers[subject], factor)
            if scored := _tested(*formula, cells, sample):
                best = _better(best, scored)
                break
    return best and best.rule


def _complete(terms: Sequence[Term], sample: Sample) -> Cells:
    gaps = np.isnan(sample.values[[column.at for term in terms for column in term.columns]])
    return Rows(sample.cells, np.flatnonzero(~gaps.any(axis=0)))


def _better(best: Scored | None, other: Scored) -> Scored:
    return other if best is None or other[1:] < best[1:] else best


def _tested(equation: Comparison, text: str, cells: Cells, sample: Sample) -> Scored | None:
    """The rule, if few rows break it and chance does not explain it."""
    equation, broken = calibrated(equation, cells)
    if unknown := tuple(column for column in equation.columns if _zero_is_unknown(column, cells, broken)):
        often = tuple(column for column in unknown if (cells[column.at] == 0).mean() > 0.03)
        cells = Rows(cells, np.logical_and.reduce([cells[column.at] != 0 for column in unknown]))
        equation, broken = calibrated(replace(equation, unknown_at_zero=unknown, never_solved=often), cells)
    count, exceptions = len(broken), int(broken.sum())
    # A row of zeros fits any sum without a constant, so it makes up for no exception.
    telling = int(np.logical_or.reduce([cells[column.at] != 0 for column in equation.columns]).sum())
    allowed = _EXCEPTIONS * telling + math.sqrt(_EXCEPTIONS * telling) * (count >= 15)
    if all(column.is_exact for column in equation.columns):
        allowed = 0.01 * count  # among codes, an exception is less often a typing error than a rare case
    if exceptions > allowed or not _beats_chance(equation, cells, broken, sample.evidence(2)):
        return None
    rule = replace(Clause.of(equation, text=text), constrains=not equation.never_solved)
    rounds_inputs = equation.rounded not in ((), equation.columns[:1])
    return Scored(rule, exceptions // (1 + count // 100), len(equation.rounded), rounds_inputs)


def _beats_chance(equation: Comparison, cells: Cells, broken: Mask, evidence: float) -> bool:
    """Whether it pins its subject down, and shuffling any one column would break it in many rows."""
    count, exceptions, subject = len(broken), int(broken.sum()), equation.columns[0]
    rooms = equation.tolerance(cells) / np.abs(equation.formula.slope(cells, subject.at))
    rooms = np.sort(np.append(rooms, 0))
    room = rooms[np.isfinite(rooms).sum() // 2]
    if room > _COARSEST * subject.spread:
        return False
    own = {column.at: cells[column.at] for column in equation.columns}
    by_chance = np.array([equation.fails(own | {at: np.roll(own[at], 1)}).sum() for at in own])
    agreeing = count - by_chance + min(1, count * (room + subject.support.step) / subject.spread)
    spare_rows = count - 1 - sum(abs(c) not in (1, DAY) for _, c in equation.formula.terms) - 2 * exceptions
    odds = spare_rows * -np.log(agreeing / count + 1e-9)
    is_weak = min(odds.mean(), 2 * odds.min()) < evidence
    return not (spare_rows < 1 or exceptions > 0.15 * by_chance.min() or is_weak)


def _zero_is_unknown(column: Column, cells: Cells, broken: Mask) -> bool:
    """Whether its zeros mostly break the formula, or shun the rows that could test it."""
    zeros = cells[column.at] == 0
    if not zeros.any():
        return (column.observed == 0).mean() * len(broken) >= 4
    return not column.is_exact and broken[zeros].sum() >= max(2, 0.8 * zeros.sum())


def _inliers(residuals: Floats, magnitudes: Floats) -> Mask:
    distances = np.abs(residuals - np.sort(residuals)[len(residuals) // 2])
    return distances <= 3 * np.sort(distances)[int(0.88 * len(distances))] + 1e-13 * magnitudes


def _least_squares(values: Floats) -> tuple[Floats, Floats] | None:
    """Weights, the first of them 1, that make the rows' sum constant; and how far off each may be."""
    centred = values - values.mean(axis=1, keepdims=True)
    scales, (width, count) = np.sqrt((centred**2).sum(axis=1)), values.shape
    if count <= width + 1 or not (scales > 0).all() or not np.isfinite(scales).all():
        return None
    triangle = np.asarray(np.linalg.qr(np.roll(centred / scales[:, None], -1, axis=0).T, mode="r"))
    if np.abs(triangle.diagonal()[:-1]).min() < 1e-9:
        return None
    inverse, units = np.linalg.inv(triangle[:-1, :-1]), scales[0] / scales[1:]
    slopes = inverse @ triangle[:-1, -1] * units
    errors = abs(triangle[-1, -1]) * np.sqrt((inverse**2).sum(axis=1) / (count - width)) * units
    # Rounding in a term also draws its slope towards zero.
    slack = 5 * errors + count * errors**2 / np.abs(slopes) + 1e-13 * np.abs(slopes)
    return np.append(1.0, -slopes), np.append(0.0, slack)


def _ways(
    terms: Sequence[Term], weights: Floats, slack: Floats, means: Floats
) -> list[tuple[int, list[Coefficient]]]:
    """Each column as the subject, with the coefficients that then sum to a constant; the simplest first."""
    sizes = np.abs(weights * means)
    ways, relative = [], slack / np.abs(weights)
    for subject, term in enumerate(terms):
        if term.shape == PLAIN:
            slopes = weights / -weights[subject]
            room = np.abs(slopes) * (relative + relative[subject])
            coefficients = simplest_together(slopes.tolist(), room.tolist())
            coefficients[subject] = Coefficient(0, -1.0)
            fractions = sum(c.value % 1 != 0 for c in coefficients) / 100
            length = sum(c.length for c in coefficients) + fractions
            ways.append(((length, (slopes < 0).sum(), -sizes[subject]), subject, coefficients))
    return [way[1:] for way in sorted(ways)]


def _is_convincing(coefficients: Sequence[Coefficient], relative_slack: Floats) -> bool:
    """Close regressions abound among smooth curves; a formula has round coefficients, or is very precise."""
    worst = relative_slack.max()
    if len(coefficients) == 2 or worst < 1e-4:
        return True
    return all(worst * 10**c.length < (0.3 if c.length < 3 else 0.03) for c in coefficients)


def _sum(
    terms: Sequence[Term], subject: int, coefficients: Sequence[Coefficient], constant: Coefficient
) -> tuple[Comparison, str]:
    pairs = sorted(zip(terms, coefficients, strict=True), key=lambda pair: pair[0].columns[0].at)
    formula = sum((term.formula * c.value for term, c in pairs), Polynomial.number(constant.value))
    columns = tuple(dict.fromkeys(c for term in (terms[subject], *terms) for c in term.columns))
    parts = [(c.value < 0, c.times(str(term))) for term, c in pairs if term is not terms[subject]]
    if constant.value > 0 and all(c.value == -1 for c in coefficients):
        text = f"{' + '.join(str(term) for term, _ in pairs)} = {constant.times('')}"
    else:
        parts.sort(key=lambda part: part[0])
        last = [(constant.value < 0, constant.times(""))] * bool(constant.value)
        parts = [*last, *parts] if parts[0][0] and constant.value > 0 else [*parts, *last]
        right = "".join(f" {'-' if negative else '+'} {part}" for negative, part in parts)
        text = f"{terms[subject]} = {right[3:] if right[1] == '+' else '-' + right[3:]}"
    return Comparison(columns, in_cells(formula, columns), "="), text


def _product(
    terms: Sequence[Term], subject: int, powers: Floats, factor: Coefficient
) -> tuple[Comparison, str]:
    top, bottom = Polynomial.number(factor.value), terms[subject].formula
    above, below = list[str](), list[str]()
    for term, power in sorted(
        zip(terms, powers.tolist(), strict=True), key=lambda pair: pair[0].columns[0].at
    ):
        text = str(term)
        text += "" if abs(power) == 1 else f"^{abs(power):g}"
        if power > 0:
            top, above = top * term.formula**power, [*above, text]
        elif term is not terms[subject]:
            bottom, below = bottom * term.formula**-power, [*below, text]
    right = " / ".join(["-" * (factor.value < 0) + factor.times(" * ".join(above)), *below])
    columns = tuple(dict.fromkeys(c for term in (terms[subject], *terms) for c in term.columns))
    return Comparison(columns, in_cells(top - bottom, columns), "="), f"{terms[subject]} = {right}"


def _with_rare_term(rule: Clause, terms: Sequence[Term], weights: Floats, sample: Sample) -> Clause | None:
    """A fee that few rows have looks like typing errors, but its column is non-zero in just those rows."""
    broken = rule.broken(sample.cells)
    if broken.sum() < 2:
        return None
    total = (weights[:, None] * [term.values(sample.cells) for term in terms]).sum(axis=0)
    total -= np.nanmedian(total)
    nonzero = np.abs(sample.values[:, ~np.isnan(total)]) > 0
    hits = nonzero[:, broken[~np.isnan(total)]].sum(axis=1)
    for at in np.flatnonzero((hits >= 2) & (hits >= 0.9 * nonzero.sum(axis=1))):
        column, rows = sample.columns[at], broken & (np.abs(sample.values[at]) > 0)
        if not column.is_label and column not in rule.columns:
            slopes = np.append(-weights[1:], np.median(total[rows] / column.sample[rows]))
            if longer := fit_sum([*terms, Term((column,))], slopes, sample):
                return longer
    return None

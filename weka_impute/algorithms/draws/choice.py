"""Chooses the model of one column, from one completion of the donors."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache

import numpy as np

from weka_impute.algorithms.draws.counts import MOST_COUNT, NegativeBinomial
from weka_impute.algorithms.draws.forest import LeafDonors
from weka_impute.algorithms.draws.linear import (
    Linear,
    NormalRegression,
    least_squares,
    penalties_of,
)
from weka_impute.algorithms.draws.logistic import Multinomial, Ordinal
from weka_impute.algorithms.draws.margins import BoxCox, Margin
from weka_impute.algorithms.draws.models import ColumnModel, Equation
from weka_impute.algorithms.draws.multilevel import Multilevel
from weka_impute.algorithms.draws.predictors import (
    Overlap,
    effective,
    forest_for,
    has_donors_enough,
    linear_design,
    logged,
    may_grow_forest,
    varying_terms,
    with_curves,
    with_forest_if_better,
    with_random_effects,
)
from weka_impute.algorithms.draws.regression import Visit
from weka_impute.algorithms.draws.residuals import LeafResiduals, LocalResiduals, MatchedValues, gain_of_shape
from weka_impute.algorithms.draws.selection import residuals_of
from weka_impute.algorithms.draws.targets import Target
from weka_impute.algorithms.draws.terms import State
from weka_impute.algorithms.support import spread_rows
from weka_impute.errors import ImputeError
from weka_impute.table import DAY, Floats, Ints, Kind

_MOST_CATEGORIES = 32
_CHOICE_ROWS = 3000
_COUNT_ALLOWANCE = 15, 0.02  # of deviance, in all and for each row
_CURVE_COST = 2  # of log likelihood
_POWERS = {1.0: 0, 0.5: 3, 0.25: 5, 0.0: 3.5}  # with the log likelihood by which each must beat no transform


def choose_model(state: State, target: Target, rng: np.random.Generator) -> ColumnModel | LeafDonors:
    model, values = _general_model(state, target, rng), state.cells[target.rows, target.column]
    if target.model == "count" and (values.min() < 0 or values.max() > MOST_COUNT or (values % 1).any()):
        raise ImputeError(
            f"{target.attribute.name!r} is no count: it must hold whole numbers from 0 to {MOST_COUNT}"
        )
    margin = state.basis.margins[target.column]
    may_count = (
        target.attribute.kind is Kind.NUMERIC and margin.support.step == 1 and margin.n_levels not in (2, 3)
    )
    may_count &= 0 <= values.min() <= 3 and values.max() <= MOST_COUNT and not (values % 1).any()
    if isinstance(model, ColumnModel) and (target.model == "count" or (may_count and target.model is None)):
        counted = _count_model(state, target, rng)
        allowance = _COUNT_ALLOWANCE[0] + _COUNT_ALLOWANCE[1] * len(values)
        # It has few parameters and extrapolates soundly, so the other must be clearly better.
        if target.model or (counted.deviance < model.deviance + allowance and not model.is_multilevel):
            return counted
    return model


def _count_model(state: State, target: Target, rng: np.random.Generator) -> ColumnModel:
    rows, margin = (
        target.rows[spread_rows(len(target.rows), _CHOICE_ROWS)],
        state.basis.margins[target.column],
    )
    roots = np.sqrt(state.cells[rows, target.column])
    design, ridge = linear_design(state, logged(state, target), rows, roots[None] / (roots.std() + 1e-9))
    equation = Equation(
        Linear(1), np.asarray, target.rows, effective(target.weights[target.rows]), design, ridge
    )
    sample = equation.sample(state, rng)[0]
    regression = NegativeBinomial.estimate(sample)
    equation = with_curves(state, target, equation, rows, regression.working_residuals(sample), roots)
    if len(equation.ridge) > len(ridge):
        regression = NegativeBinomial.estimate(equation.sample(state, rng)[0])
    deviance = 2 * (len(equation.ridge) - regression.log_likelihood)
    amount = replace(equation, regression=regression, deviance=deviance)
    # The ends of the range may be spikes to the margin, and are none here.
    margin = replace(margin, floor=margin.support.low, ceiling=np.inf)
    return ColumnModel(
        margin, np.empty(0), None, amount, BoxCox(1, 1, 0), 0.0, target.delta, margin.widened(1)
    )


def _general_model(state: State, target: Target, rng: np.random.Generator) -> ColumnModel | LeafDonors:
    margin, values = state.basis.margins[target.column], state.cells[target.rows, target.column]
    choice: Equation | None = None
    if margin.levels is not None:
        levels = np.unique(values)
        if len(levels) > _MOST_CATEGORIES and not (margin.ordered and target.model == "ordinal"):
            forest = forest_for(state, target, values[None]) if len(target.predictors) else None
            return LeafDonors(forest, target.rows, values, effective(target.weights[target.rows]))
        choice = _categorical(state, target, levels.searchsorted, len(levels), margin.ordered, rng)
        in_odds = target.attribute.is_nominal or len(levels) == 2
        return ColumnModel(
            margin, levels, choice, None, None, target.delta * in_odds, target.delta * (not in_odds)
        )
    if len(spikes := np.intersect1d(margin.spikes, values)):

        def part_of(values: Floats) -> Ints:
            return np.vstack([values == spikes[:, None], np.ones(len(values), bool)]).argmax(axis=0)

        choice = _categorical(state, target, part_of, len(spikes) + 1, False, rng)
        target = target._replace(rows=target.rows[part_of(values) == len(spikes)])
    model = _continuous(state, target, margin, rng)
    delta = target.delta * (DAY if target.attribute.kind is Kind.DATE else 1)
    return replace(model, categories=np.append(spikes, np.nan), choice=choice, delta=delta)


def _continuous(state: State, target: Target, margin: Margin, rng: np.random.Generator) -> ColumnModel:
    rows = target.rows[spread_rows(len(target.rows), _CHOICE_ROWS)]
    scale = _choose_scale(state, target, margin, rows)
    y, plain = scale(state.cells[rows, target.column]), target.model in ("normal", "log-normal", "pmm")
    design, ridge = linear_design(
        state, logged(state, target) if scale.power < 0.5 else target, rows, y[None]
    )
    equation = Equation(Linear(1), scale, target.rows, effective(target.weights[target.rows]), design, ridge)
    every = scale(state.cells[target.rows, target.column])
    if not plain:
        equation = with_curves(state, target, equation, rows, (every, np.ones(len(every))), y)
    overlap = None if target.proposes else Overlap.of(state, equation, every)
    ends = _reach(margin, scale, every, overlap) if overlap else margin.widened(1)

    def deviance(equation: Equation) -> float:
        sample = equation.sample(state, rng)[0]
        fit = least_squares(sample, penalties_of(sample, 0.01))
        useful = equation.forest is None or fit.coefficients[-1] > 0
        return len(sample.y) * np.log(np.mean(np.square(fit.residuals)) + 1e-4) if useful else np.inf

    equation = equation if plain else with_forest_if_better(state, target, equation, y[None], deviance)
    sample = equation.sample(state, rng)[0]
    residuals = least_squares(sample, penalties_of(sample, 1e-3)).residuals
    variance = float(residuals @ residuals) / len(residuals) + 1e-12
    fit = np.log(2 * np.pi * np.e * variance) - 2 * scale.log_slope(state.cells[target.rows, target.column])
    equation = replace(equation, deviance=sample.weights.sum() * fit + 2 * len(sample.ridge))
    regression: NormalRegression = Linear(min(variance, 1))
    if len(random := varying_terms(state, target, design, sample, residuals)):
        regression = Multilevel.estimate(sample, random, rng)
        fitted = regression(sample, Visit(rng, {regression: regression.start}))
        residuals = sample.y - fitted.mean(sample.rows)
    reach = tuple(scale(np.clip(ends, margin.floor, margin.ceiling)))
    local = None if plain else LocalResiduals.if_needed(regression, sample, sample.y - residuals, reach)
    # A model that learns from its own draws takes their start for a sign of another shape.
    local = None if local and local.is_mild and target.proposes else local
    errors = MatchedValues(regression, reach) if target.model == "pmm" else local or regression
    amount = replace(equation, regression=errors, deviance=equation.deviance - (local.saving if local else 0))
    if overlap and not len(random):
        amount = replace(amount, gaps_per_donor=overlap.gaps_per_donor)
        if not plain and may_grow_forest(target) and has_donors_enough(amount):
            lent = replace(amount, regression=LeafResiduals(regression, reach))
            grown = replace(lent, forest=lent.forest or forest_for(state, target, y[None]))
            amount = replace(lent if lent.forest else amount, flexible=lambda: grown)
    return ColumnModel(margin, np.empty(0), None, amount, scale, reach=ends)


def _reach(margin: Margin, scale: BoxCox, y: Floats, overlap: Overlap) -> tuple[float, float]:
    """How far draws may go: a little beyond the observed range, and further where gaps lie beyond the donors.

    A model's tails are seldom right, and one far draw from a logarithm would outweigh all the others.
    """
    tails = [means[[len(means) // 10, -1 - len(means) // 10]] for means in (overlap.gaps, overlap.donors)]
    shifts = 2 * (tails[0] - tails[1])
    if scale.power == 1:
        extremes = 2 * (overlap.gaps[[0, -1]] - overlap.donors[[0, -1]])
        shifts = np.array([min(shifts[0], extremes[0]), max(shifts[1], extremes[1])])
    ends = scale.inverse(np.array([y.min(), y.max()]) + shifts)
    (low, high), (lowest, highest) = margin.widened(0.2 + 5 / len(y)), margin.widened(3)
    return min(low, max(ends[0], lowest)), max(high, min(ends[1], highest))


def _choose_scale(state: State, target: Target, margin: Margin, rows: Ints) -> BoxCox:
    """The power under which the column is likeliest as a line in its predictors plus one kind of error.

    Box and Cox (1964) ask for normal errors. That takes skewed errors for a sign of another scale, and then
    extrapolates along the wrong curve, so here they may have any shape for which there is evidence.
    """
    every, values = (state.cells[chosen, target.column] for chosen in (target.rows, rows))
    if target.model == "log-normal":
        if every.min() < 0:
            raise ImputeError(f"{target.attribute.name!r} has negative values, so it cannot be log-normal")
        return BoxCox.fit(every, 0)
    if not margin.amounts or target.model in ("normal", "pmm") or len(rows) < 10:
        return BoxCox.fit(every)
    scales = [BoxCox.fit(every, power) for power in _POWERS]
    design, _ = linear_design(state, target, rows, margin.scores(values)[None])
    x, y = design.matrix(state, rows), np.array([scale(values) for scale in scales])
    residuals = residuals_of(x, y)
    if len(rows) > 20 * len(x):  # so that a curve is not taken for skew
        squares = np.square(x[np.flatnonzero(state.basis.curved.take(design.terms, mode="wrap"))])
        curved = residuals_of(np.vstack([x, squares]), y)
        # The squares must pay for themselves, or the scale that needs none would gain nothing by it.
        curved *= np.exp((len(squares) / 2 + _CURVE_COST) / len(rows))
        residuals = np.where((curved.var(axis=1) < residuals.var(axis=1))[:, None], curved, residuals)
    deviations = residuals.std(axis=1) + 1e-6
    slopes = np.array([scale.log_slope(values) for scale in scales])
    scores = len(rows) * (slopes - np.log(deviations)) + gain_of_shape(
        residuals / deviations[:, None], values
    )
    return scales[np.argmax(scores - list(_POWERS.values()) + target.doubt(len(scales)) / 3)]


def _categorical(
    state: State,
    target: Target,
    response: Callable[[Floats], Ints],
    count: int,
    ordered: bool,
    rng: np.random.Generator,
) -> Equation:
    rows = target.rows[spread_rows(len(target.rows), _CHOICE_ROWS)]
    y, ordered = response(state.cells[rows, target.column]), ordered or count == 2
    lines = (y[None] if ordered else y == np.argsort(-np.bincount(y), kind="stable")[:6, None]).astype(float)
    design, ridge = linear_design(state, target, rows, lines / (lines.std(axis=1, keepdims=True) + 1e-9))
    weights = effective(target.weights[target.rows])
    equation = Equation(Linear(1), response, target.rows, weights, design, ridge, None, count)
    sample = equation.sample(state, rng)[0]
    regression: Ordinal | Multinomial = (Ordinal if ordered else Multinomial).estimate(sample)
    if isinstance(regression, Ordinal) and count > 2 and target.model != "ordinal":
        free, extra = Multinomial.estimate(sample), (count - 2) * (len(ridge) - 1)
        if 2 * (free.log_likelihood - regression.log_likelihood) > extra + 3 * np.sqrt(2 * extra) + 1:
            regression = free
    is_free = target.model not in ("logistic", "ordinal")
    if isinstance(regression, Ordinal) and is_free:
        equation = with_curves(
            state, target, equation, rows, regression.working_residuals(sample), y.astype(float)
        )
    family, equation = type(regression), replace(equation, regression=regression)

    def deviance(equation: Equation) -> float:
        fit = family.estimate(equation.sample(state, rng)[0])
        return 2 * (count * bool(equation.forest) - fit.log_likelihood)

    def with_forest() -> Equation:
        grown = replace(plain, forest=forest_for(state, target, lines))
        return replace(grown, regression=family.estimate(grown.sample(state, np.random.default_rng(seed))[0]))

    seed, plain = rng.integers(2**63), equation
    equation = with_forest_if_better(state, target, equation, lines, deviance) if is_free else equation
    if equation.forest or len(equation.ridge) > len(ridge):
        sample = equation.sample(state, rng)[0]
        regression = family.estimate(sample)
    chosen = with_random_effects(state, target, design, sample, regression, rng)
    equation = replace(
        equation, regression=chosen, deviance=2 * (len(sample.ridge) - regression.log_likelihood)
    )
    if chosen is not regression or target.proposes:
        return equation
    overlap = Overlap.of(state, plain, 1.0 * (sample.y if ordered else sample.y == np.bincount(y).argmax()))
    if overlap is None:
        return equation
    equation = replace(equation, gaps_per_donor=overlap.gaps_per_donor)
    may_grow = is_free and not equation.forest and may_grow_forest(target) and has_donors_enough(equation)
    return replace(equation, flexible=cache(with_forest)) if may_grow else equation

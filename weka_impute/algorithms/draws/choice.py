"""Chooses the model of one column, from one completion of the donors."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from weka_impute.algorithms.draws.counts import MOST_COUNT, NegativeBinomial
from weka_impute.algorithms.draws.forest import Forest, LeafDonors
from weka_impute.algorithms.draws.linear import (
    Linear,
    NormalRegression,
    least_squares,
    penalties_of,
)
from weka_impute.algorithms.draws.logistic import Multinomial, Ordinal
from weka_impute.algorithms.draws.margins import BoxCox, Margin
from weka_impute.algorithms.draws.models import ColumnModel, Equation
from weka_impute.algorithms.draws.multilevel import Multilevel, MultilevelProbit, random_effects
from weka_impute.algorithms.draws.regression import Regression, Rows, Sample, Visit
from weka_impute.algorithms.draws.residuals import LeafResiduals, LocalResiduals, MatchedValues, gain_of_shape
from weka_impute.algorithms.draws.selection import by_strength, choose_curves, choose_terms, residuals_of
from weka_impute.algorithms.draws.targets import Target
from weka_impute.algorithms.draws.terms import Design, State
from weka_impute.algorithms.support import spread_rows
from weka_impute.errors import ImputeError
from weka_impute.table import DAY, Floats, Ints, Kind

_MOST_CATEGORIES = 32
_CHOICE_ROWS = 3000
_COUNT_ALLOWANCE = 15, 0.02  # of deviance, in all and for each row
_FOREST_TRIAL_ROWS, _FEWEST_FOREST_ROWS, _MOST_FOREST_COLUMNS = 1500, 40, 64
# A forest must save so much deviance: more than chance would, and a share of a row's, to be worth its time.
_FOREST_EVIDENCE, _FOREST_GAIN = 10, 0.03
_MOST_GAPS_PER_DONOR = 1.2  # beyond which the donors of a leaf would speak for too many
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
    design, ridge = _linear_design(state, _logged(state, target), rows, roots[None] / (roots.std() + 1e-9))
    equation = Equation(
        Linear(1), np.asarray, target.rows, effective(target.weights[target.rows]), design, ridge
    )
    sample = equation.sample(state, rng)[0]
    regression = NegativeBinomial.estimate(sample)
    equation = _with_curves(state, target, equation, rows, regression.working_residuals(sample), roots)
    if len(equation.ridge) > len(ridge):
        regression = NegativeBinomial.estimate(equation.sample(state, rng)[0])
    deviance = 2 * (len(equation.ridge) - regression.log_likelihood)
    amount = replace(equation, regression=regression, deviance=deviance)
    # The ends of the range may be spikes to the margin, and are none here.
    margin = replace(margin, floor=margin.support.low, ceiling=np.inf)
    return ColumnModel(
        margin, np.empty(0), None, amount, BoxCox(1, 1, 0), 0.0, target.delta, margin.widened(1)
    )


def _logged(state: State, target: Target) -> Target:
    """A far value of a skewed predictor would explode on the way back from a logarithm."""
    return target._replace(terms=target.terms[~state.basis.unlogged.take(target.terms, mode="wrap")])


def _with_curves(
    state: State, target: Target, equation: Equation, rows: Ints, working: tuple[Floats, Floats], y: Floats
) -> Equation:
    """`working` has the residuals and weights of all the target's rows, and `y` the response in `rows`."""
    residuals, weights = (part[np.searchsorted(target.rows, rows)] for part in working)
    terms = equation.design.terms[1:] if target.among else target.terms
    if not len(terms):
        return equation
    design = choose_curves(state, equation.design, rows, terms, residuals, weights, y, target.doubt)
    return replace(
        equation, design=design, ridge=np.append(equation.ridge, np.zeros(design.width - len(equation.ridge)))
    )


def _general_model(state: State, target: Target, rng: np.random.Generator) -> ColumnModel | LeafDonors:
    margin, values = state.basis.margins[target.column], state.cells[target.rows, target.column]
    choice: Equation | None = None
    if margin.levels is not None:
        levels = np.unique(values)
        if len(levels) > _MOST_CATEGORIES and not (margin.ordered and target.model == "ordinal"):
            forest = _forest(state, target, values[None]) if len(target.predictors) else None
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


def effective(weights: Floats) -> Floats:
    """Sampling weights whose sum is Kish's effective number of rows."""
    weights = weights / weights.max()
    return weights * (weights.sum() / (weights @ weights))


def _continuous(state: State, target: Target, margin: Margin, rng: np.random.Generator) -> ColumnModel:
    rows = target.rows[spread_rows(len(target.rows), _CHOICE_ROWS)]
    scale = _choose_scale(state, target, margin, rows)
    y, plain = scale(state.cells[rows, target.column]), target.model in ("normal", "log-normal", "pmm")
    design, ridge = _linear_design(
        state, _logged(state, target) if scale.power < 0.5 else target, rows, y[None]
    )
    equation = Equation(Linear(1), scale, target.rows, effective(target.weights[target.rows]), design, ridge)
    every = scale(state.cells[target.rows, target.column])
    if not plain:
        equation = _with_curves(state, target, equation, rows, (every, np.ones(len(every))), y)
    means = _means(state, equation)
    ends = (
        _reach(margin, scale, every, *means) if len(means[1]) and not target.proposes else margin.widened(1)
    )

    def deviance(equation: Equation) -> float:
        sample = equation.sample(state, rng)[0]
        fit = least_squares(sample, penalties_of(sample, 0.01))
        useful = equation.forest is None or fit.coefficients[-1] > 0
        return len(sample.y) * np.log(np.mean(np.square(fit.residuals)) + 1e-4) if useful else np.inf

    equation = equation if plain else _with_forest_if_better(state, target, equation, y[None], deviance)
    sample = equation.sample(state, rng)[0]
    residuals = least_squares(sample, penalties_of(sample, 1e-3)).residuals
    variance = float(residuals @ residuals) / len(residuals) + 1e-12
    fit = np.log(2 * np.pi * np.e * variance) - 2 * scale.log_slope(state.cells[target.rows, target.column])
    equation = replace(equation, deviance=sample.weights.sum() * fit + 2 * len(sample.ridge))
    regression: NormalRegression = Linear(min(variance, 1))
    if len(random := _random_effects(state, target, design, sample, residuals)):
        regression = Multilevel.estimate(sample, random, rng)
        residuals = sample.y - regression(sample, Visit(rng, {regression: regression.start})).mean(
            sample.rows
        )
    reach = tuple(scale(np.clip(ends, margin.floor, margin.ceiling)))
    local = None if plain else LocalResiduals.if_needed(regression, sample, sample.y - residuals, reach)
    # A model that learns from its own draws takes their start for a sign of another shape.
    local = None if local and local.is_mild and target.proposes else local
    errors = MatchedValues(regression, reach) if target.model == "pmm" else local or regression
    amount = replace(equation, regression=errors, deviance=equation.deviance - (local.saving if local else 0))
    model = ColumnModel(margin, np.empty(0), None, amount, scale, reach=ends)
    # Of gaps in rows that are yet to come, nothing is known.
    if not len(means[1]) or len(random) or target.proposes:
        return model
    model = replace(model, gaps_per_donor=_gaps_per_donor(*means))
    if plain or not _may_grow_forest(target) or model.gaps_per_donor > _MOST_GAPS_PER_DONOR:
        return model
    forest = amount.forest or _forest(state, target, y[None])
    model = replace(
        model, flexible=replace(amount, forest=forest, regression=LeafResiduals(regression, reach))
    )
    return model.made_flexible() if amount.forest else model


def _means(state: State, equation: Equation) -> tuple[Floats, Floats]:
    """What the equation expects of its donors, and of its column's gaps; both in ascending order."""
    column, design = equation.design.column, equation.design
    x, y = design.matrix(state, equation.rows), equation.response(state.cells[equation.rows, column])
    fit = least_squares(Sample(Rows(x), y, equation.weights, equation.ridge), equation.ridge + 0.1)
    gaps = np.flatnonzero(state.gaps[:, column])
    return np.sort(y - fit.residuals), np.sort(fit.coefficients @ design.matrix(state, gaps))


def _gaps_per_donor(donors: Floats, gaps: Floats) -> float:
    """Among the rows whose means are like a gap's, on average over the gaps."""
    edges = gaps[(np.arange(1, n_bins := min(len(gaps) // 10 + 2, 8)) * len(gaps)) // n_bins]
    lending, lacking = (np.diff([0, *np.searchsorted(part, edges), len(part)]) for part in (donors, gaps))
    return float(lacking @ (lacking / (lending + 1)) / len(gaps))


def _reach(margin: Margin, scale: BoxCox, y: Floats, donors: Floats, gaps: Floats) -> tuple[float, float]:
    """How far draws may go: a little beyond the observed range, and further where gaps lie beyond the donors.

    A model's tails are seldom right, and one far draw from a logarithm would outweigh all the others.
    """
    tails = [means[[len(means) // 10, -1 - len(means) // 10]] for means in (gaps, donors)]
    ends = scale.inverse(np.array([y.min(), y.max()]) + 2 * (tails[0] - tails[1]))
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
    design, _ = _linear_design(state, target, rows, margin.scores(values)[None])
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
    scores = len(rows) * (slopes - np.log(deviations)) + gain_of_shape(residuals / deviations[:, None])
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
    design, ridge = _linear_design(state, target, rows, lines / (lines.std(axis=1, keepdims=True) + 1e-9))
    weights = effective(target.weights[target.rows])
    equation = Equation(Linear(1), response, target.rows, weights, design, ridge, None, count)
    sample = equation.sample(state, rng)[0]
    regression: Ordinal | Multinomial = (Ordinal if ordered else Multinomial).estimate(sample)
    if isinstance(regression, Ordinal) and count > 2 and target.model != "ordinal":
        free, extra = Multinomial.estimate(sample), (count - 2) * (len(ridge) - 1)
        if 2 * (free.log_likelihood - regression.log_likelihood) > extra + 3 * np.sqrt(2 * extra) + 1:
            regression = free
    if isinstance(regression, Ordinal) and target.model not in ("logistic", "ordinal"):
        equation = _with_curves(
            state, target, equation, rows, regression.working_residuals(sample), y.astype(float)
        )
    family, equation = type(regression), replace(equation, regression=regression)

    def deviance(equation: Equation) -> float:
        return -2 * family.estimate(equation.sample(state, rng)[0]).log_likelihood + 2 * count * bool(
            equation.forest
        )

    if target.model not in ("logistic", "ordinal"):
        equation = _with_forest_if_better(state, target, equation, lines, deviance)
    if equation.forest or len(equation.ridge) > len(ridge):
        sample = equation.sample(state, rng)[0]
        regression = family.estimate(sample)
    chosen = with_random_effects(state, target, design, sample, regression, rng)
    return replace(equation, regression=chosen, deviance=2 * (len(sample.ridge) - regression.log_likelihood))


def with_random_effects(
    state: State,
    target: Target,
    design: Design,
    sample: Sample,
    regression: Ordinal | Multinomial,
    rng: np.random.Generator,
) -> Regression:
    """The multilevel form of a regression for categories, if its residuals ask for one."""
    if not target.multilevel:
        return regression
    if isinstance(regression, Multinomial):
        samples = [
            regression.dichotomy(sample, regression.order, k, rows)
            for k, rows in enumerate(regression.steps, 1)
        ]
        parts = [
            with_random_effects(state, target, design, part, Ordinal.estimate(part), rng) for part in samples
        ]
        if all(isinstance(part, Ordinal) for part in parts):
            return regression
        return replace(regression, regressions=tuple(parts), linked=False)
    # Two categories say too little about a slope on time to have one without evidence.
    random = _random_effects(
        state, target._replace(time=None), design, sample, regression.working_residuals(sample)[0]
    )
    return MultilevelProbit.estimate(sample, random, rng) if len(random) else regression


def _linear_design(state: State, target: Target, rows: Ints, y: Floats) -> tuple[Design, Floats]:
    """Of the group means, which the groups alone must pay for, the weak ones are left to `choose_curves`."""
    terms, width = target.terms, len(state.basis.owners)
    if target.multilevel and np.count_nonzero(terms >= width) > len(state.first_rows) / 5:
        terms = terms[terms < width]
    return choose_terms(state, target.column, rows, terms, y, not target.restricted, target.among)


def _random_effects(state: State, target: Target, design: Design, sample: Sample, residuals: Floats) -> Ints:
    if not target.multilevel:
        return np.empty(0, np.intp)
    own = np.flatnonzero((design.terms > 0) & (design.terms < len(state.basis.owners)))
    time = next((int(line) for line in own if design.terms[line] == target.time), None)
    return random_effects(sample.rows, residuals, own, time)


def _may_grow_forest(target: Target) -> bool:
    enough = len(target.rows) >= _FEWEST_FOREST_ROWS or target.model == "forest"
    return enough and len(target.predictors) > 0 and not target.simple


def _with_forest_if_better(
    state: State, target: Target, equation: Equation, y: Floats, deviance: Callable[[Equation], float]
) -> Equation:
    asked = target.model == "forest"
    if not _may_grow_forest(target):
        return equation
    forest = _forest(state, target, y)
    tried = spread_rows(len(equation.rows), _FOREST_TRIAL_ROWS)
    if equation.n_categories:  # every category must take part
        codes = equation.response(state.cells[equation.rows, target.column])
        tried = np.union1d(np.arange(len(codes))[tried], np.unique(codes, return_index=True)[1])
    trial = replace(equation, rows=equation.rows[tried], weights=equation.weights[tried])
    bar = max(_FOREST_EVIDENCE, _FOREST_GAIN * len(trial.rows))
    better = asked or deviance(trial) - deviance(replace(trial, forest=forest)) > bar
    return replace(equation, forest=forest) if better else equation


def _forest(state: State, target: Target, y: Floats) -> Forest:
    columns, basis = target.predictors, state.basis
    if len(columns) > _MOST_FOREST_COLUMNS:
        rows = target.rows[spread_rows(len(target.rows), y.shape[1])]
        terms = target.terms[target.terms < len(basis.owners)]
        owners = basis.owners[terms[by_strength(state.terms[terms].take(rows, axis=1), y)]]
        columns = np.sort(list(dict.fromkeys(owners))[:_MOST_FOREST_COLUMNS])
    return Forest.on(basis, columns)

"""Draws that are compatible with a model of an outcome (Bartlett, Seaman, White and Carpenter 2015).

If y is a curve in x, or x interacts with another column, then no simple regression fits x given y. So the
candidates for x come from its model without y, and one is kept with the likelihood of the row's y. The
present value is among them, which makes the step exact for any number of candidates.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from weka_impute.algorithms.draws.choice import Target, choose_model, effective
from weka_impute.algorithms.draws.linear import least_squares
from weka_impute.algorithms.draws.logistic import Multinomial
from weka_impute.algorithms.draws.models import ColumnModel, Draw, Equation
from weka_impute.algorithms.draws.regression import Visit
from weka_impute.algorithms.draws.residuals import LocalResiduals
from weka_impute.algorithms.draws.sampling import Stream
from weka_impute.algorithms.draws.terms import State
from weka_impute.algorithms.support import spread_rows
from weka_impute.table import Floats, Ints

_CANDIDATES, _MORE_CANDIDATES = 10, 64
_FEWEST_ROWS, _TRIAL_ROWS = 50, 1500

LogDensity = Callable[[State, int, Ints, Floats], Floats]
"""Of the outcome in these rows, had this column these values."""


class Units(NamedTuple):
    """What gets one value: a row or, in a column that is constant within groups, all rows of a group."""

    leaders: Ints  # a row of each unit
    rows: Ints
    owners: Ints  # the unit of each row


def draw_compatibly(
    column: int, propose: Draw, log_density: LogDensity, state: State, units: Units, stream: Stream
) -> Floats:
    """A value for each unit. One whose outcome few candidates explain, as in a tail, gets many more."""

    def step(units: Units, present: Floats, count: int) -> tuple[Floats, Floats]:
        leaders, rows, owners = units
        lines = np.tile(leaders, (count, 1))
        proposed = propose(state, lines.ravel(), lambda: stream(lines).ravel()).reshape(lines.shape)
        candidates = np.vstack([present, proposed])
        densities = log_density(state, column, np.tile(rows, count + 1), candidates[:, owners].ravel())
        densities = np.where(np.isnan(densities), -1e100, densities).reshape(-1, len(rows))
        if len(leaders) < len(rows):
            densities = np.array([np.bincount(owners, line) for line in densities])
        totals = np.exp(densities - densities.max(axis=0)).cumsum(axis=0)
        chosen = (totals < stream(leaders) * totals[-1]).sum(axis=0)
        useful = np.exp(densities[1:] - densities[1:].max(axis=0)).cumsum(axis=0)[-1]
        return candidates[chosen, np.arange(len(leaders))], useful

    values, useful = step(units, state.cells[units.leaders, column], _CANDIDATES)
    if len(hard := np.flatnonzero(useful < 1.5)):
        own = np.isin(units.owners, hard)
        part = Units(units.leaders[hard], units.rows[own], np.searchsorted(hard, units.owners[own]))
        values[hard] = step(part, values[hard], _MORE_CANDIDATES)[0]
    return values


class Outcome(NamedTuple):
    """A column that the data show to be a nonlinear response to another."""

    column: int
    model: ColumnModel
    equation: Equation
    is_curved: bool

    def fit(self, state: State, visit: Visit) -> LogDensity:
        equation = self.equation
        sample, read = equation.sample(state, visit.rng)
        fit: Any = equation.regression(sample, visit)

        def log_density(state: State, column: int, rows: Ints, values: Floats) -> Floats:
            predictors = read(state.trying(column, rows, values), np.arange(len(rows)))
            return fit.log_density(predictors, equation.response(state.cells[rows, self.column]))

        return log_density


def as_outcome(
    state: State, x: Target, y: Target, is_plain: bool, rng: np.random.Generator
) -> tuple[float, Outcome] | None:
    """By how much the rows that have both fit better with y as a response to x than the other way round.

    None if they do not, or if y does not follow a plain parametric model, which the draws would rest on.
    `is_plain` says that a plain regression fits x.
    """
    margin = state.basis.margins[x.column]
    if len(margin.spikes):
        return None
    rows = np.intersect1d(x.rows, y.rows, assume_unique=True)
    rows = rows[spread_rows(len(rows), _TRIAL_ROWS)]
    for target in (x, y):
        n_values = len(np.unique(state.cells[rows, target.column]))
        own = state.basis.margins[target.column]
        if len(rows) < _FEWEST_ROWS or n_values < max(own.n_levels, len(own.spikes) + 2):
            return None

    def model_of(target: Target, without: Target | None = None, simple: bool = True) -> Any:
        target = target._replace(rows=rows, simple=simple, restricted=True)
        return choose_model(state, target.without(state, without.column) if without else target, rng)

    forward, basis = model_of(y), state.basis
    if forward.choice and forward.amount:
        return None
    curved, crossed = (x.column in columns for columns in forward.nonlinear_in(basis))
    if not (curved or crossed):
        # A regression on y then contradicts y's own only if that is linear in an amount as it is.
        if is_plain or margin.scale.power or len(rows) < 3 * _FEWEST_ROWS:
            return None
        forward = model_of(y._replace(terms=y.terms[y.terms != basis.starts[x.column]]))
    equation: Any = forward.choice or forward.amount
    regression = equation.regression
    if isinstance(regression, Multinomial) or (
        isinstance(regression, LocalResiduals) and not regression.is_mild
    ):
        return None
    # Gaps bend relations too, and a curve that flattens lets the tail of x drift. So a curve must fit clearly
    # better, unless it turns back, which no regression of x can follow.
    bar = 2.0 - crossed
    if curved:
        turns = not is_plain and _turns_back(state, equation, x.column, rng)
        bar = 8 + 0.01 * len(rows) if turns else 10 + 0.06 * len(rows)
    others = model_of(y, x).deviance - forward.deviance - model_of(x, y).deviance
    for simple in (True, False):  # a forest can only lower the gain, and is slow
        if not (gain := others + model_of(x, simple=simple).deviance) > bar:
            return None
    regression = regression.regression if isinstance(regression, LocalResiduals) else regression
    equation = replace(equation, regression=regression, rows=y.rows, weights=effective(y.weights[y.rows]))
    model = replace(forward, choice=forward.choice and equation, amount=forward.amount and equation)
    model = replace(model, reach=model.margin.widened(1))
    return gain, Outcome(y.column, model, equation, curved)


def _turns_back(state: State, equation: Equation, column: int, rng: np.random.Generator) -> bool:
    """Whether the response both rises and falls, noticeably, over the middle of a column's range."""
    sample, read = equation.sample(state, rng)
    fit = least_squares(sample, 0.01)
    grid = np.quantile(state.cells[equation.rows, column], np.linspace(0.03, 0.97, 12))
    rows = np.tile(equation.rows[:: len(equation.rows) // 20], len(grid))
    tried = state.trying(column, rows, np.repeat(grid, len(rows) // len(grid)))
    steps = np.diff(
        (fit.coefficients @ read(tried, np.arange(len(rows))).x).reshape(len(grid), -1).mean(axis=1)
    )
    return bool(min(steps.clip(0).sum(), -steps.clip(None, 0).sum()) > 0.1 * fit.residuals.std())

"""Finds the columns that respond to an incomplete one in a curve or an interaction, if no analysis says so."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from weka_impute.algorithms.draws.choice import choose_model, effective
from weka_impute.algorithms.draws.compatible import LogDensity
from weka_impute.algorithms.draws.logistic import Multinomial
from weka_impute.algorithms.draws.models import ColumnModel, Equation
from weka_impute.algorithms.draws.regression import Visit
from weka_impute.algorithms.draws.residuals import LocalResiduals
from weka_impute.algorithms.draws.selection import by_strength
from weka_impute.algorithms.draws.targets import Target, Targets
from weka_impute.algorithms.draws.terms import State
from weka_impute.algorithms.support import spread_rows
from weka_impute.table import Floats, Ints

_FEWEST_ROWS, _TRIAL_ROWS = 50, 1500
_MOST_TRIED = 2
_EVIDENCE, _CURVE_EVIDENCE = (
    3,
    0.005,
)  # of deviance; a curve needs more for each row, since gaps bend lines too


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


class Found(NamedTuple):
    outcome: Outcome
    proposal: ColumnModel  # of the covariate, without its outcome


class OutcomeSearch:
    """Among the `free` columns, for which the user and the rules have settled nothing."""

    def __init__(
        self, targets: Targets, free: Sequence[int], models: Mapping[int, Any], rng: np.random.Generator
    ) -> None:
        self._targets, self._state, self.free = targets, targets.state, free
        self._with_forest = {at for at, model in models.items() if model.has_forest}
        self._nonlinear: dict[int, set[int]] = {}
        for at in free:
            model = models.get(at) or choose_model(self._state, targets(at)._replace(simple=True), rng)
            is_regression = isinstance(model, ColumnModel)
            self._nonlinear[at] = (
                set.union(*model.nonlinear_in(self._state.basis)) if is_regression else set()
            )

    def find(
        self,
        x: Target,
        model: ColumnModel,
        taken: Collection[int],
        is_irregular: bool,
        rng: np.random.Generator,
    ) -> Found | None:
        """The best outcome for a column that has this model so far, other than those `taken`."""
        state = self._state
        own = state.terms[state.basis.span(x.column)]
        related = state.basis.owners[x.terms[by_strength(state.terms[x.terms], own)]]
        others = [at for at in dict.fromkeys(related.tolist()) if at in self.free and at not in taken]
        tried = [at for at in others if x.column in self._nonlinear[at]][:_MOST_TRIED]
        # Where donors can stand in, only a whole parametric account is worth giving them up for.
        has_donors = model.flexible is not None and is_irregular
        if not (tried or model.has_forest or state.basis.margins[x.column].scale.power or has_donors):
            tried = others[:_MOST_TRIED]
        if model.flexible:
            tried = [at for at in tried if at not in self._with_forest]
        results = (_as_outcome(state, x, self._targets(at), model.is_plain, rng) for at in tried)
        if not (found := [result for result in results if result]):
            return None
        outcome = max(found, key=lambda result: result[0])[1]
        proposal = choose_model(state, self._targets.proposing(x.column, [outcome.column]), rng)
        assert isinstance(proposal, ColumnModel)
        return None if has_donors and proposal.is_curved else Found(outcome, proposal)


def _as_outcome(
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
        target = target._replace(rows=rows, simple=simple, restricted=True, chance=None)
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
    bar = _EVIDENCE + curved * _CURVE_EVIDENCE * len(rows) + x.doubt()
    others = model_of(y, x).deviance - forward.deviance - model_of(x, y).deviance
    for simple in (True, False):  # a forest can only lower the gain, and is slow
        if not (gain := others + model_of(x, simple=simple).deviance) > bar:
            return None
    regression = regression.regression if isinstance(regression, LocalResiduals) else regression
    equation = replace(equation, regression=regression, rows=y.rows, weights=effective(y.weights[y.rows]))
    model = replace(forward, choice=forward.choice and equation, amount=forward.amount and equation)
    model = replace(model, reach=model.margin.widened(1))
    return gain, Outcome(y.column, model, equation, curved)

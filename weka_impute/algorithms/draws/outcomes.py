"""Finds the columns that respond to an incomplete one in a curve or an interaction."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from weka_impute.algorithms.draws.choice import choose_model
from weka_impute.algorithms.draws.compatible import LogDensity
from weka_impute.algorithms.draws.logistic import Multinomial
from weka_impute.algorithms.draws.models import ColumnModel, Equation
from weka_impute.algorithms.draws.predictors import effective
from weka_impute.algorithms.draws.regression import Visit
from weka_impute.algorithms.draws.residuals import LocalResiduals, Residuals
from weka_impute.algorithms.draws.selection import by_strength
from weka_impute.algorithms.draws.targets import CROWDED, DOUBT, Target, Targets
from weka_impute.algorithms.draws.terms import State
from weka_impute.algorithms.support import spread_rows
from weka_impute.table import Floats, Ints

_FEWEST_ROWS, _TRIAL_ROWS = 50, 1500
_ROWS_TO_TELL = 150  # a curve from clumps, or an amount from its logarithm
_MOST_TRIED = 2
# In deviance. A curve needs more for each row, since gaps bend straight lines too.
_EVIDENCE, _CURVE_EVIDENCE, _OVERWHELMING, _ALLOWANCE = 3, 0.005, 15, 8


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
    """Among the `free` columns, for which the user and the rules have settled nothing.

    `models` has those of the incomplete columns, and `rng` gives the same generator for the same columns.
    """

    def __init__(
        self,
        targets: Targets,
        free: Sequence[int],
        models: Mapping[int, Any],
        rng: Callable[..., np.random.Generator],
    ) -> None:
        self.free, self._targets, self._state = free, targets, targets.state
        self._models, self._rng = models, rng
        # Each draw may ask again.
        self._nonlinear_in = cache(self._find_curves)
        self._trial, self._proposal = cache(self._try), cache(self._propose)

    def find(self, x: Target, model: ColumnModel, taken: Collection[int], is_irregular: bool) -> Found | None:
        """The best outcome for a column that has this model so far, other than those `taken`."""
        state = self._state
        own, margin = state.terms[state.basis.span(x.column)], state.basis.margins[x.column]
        if len(margin.spikes):
            return None
        related = state.basis.owners[x.terms[by_strength(state.terms[x.terms], own)]]
        others = [at for at in dict.fromkeys(related.tolist()) if at in self.free and at not in taken]
        tried = [at for at in others if x.column in self._nonlinear_in(at)][:_MOST_TRIED]
        # Where donors can stand in, only a whole parametric account is worth giving them up for.
        has_donors = model.has_donors and is_irregular
        if not (tried or model.has_forest or margin.scale.power or has_donors):
            tried = others[:_MOST_TRIED]
        if model.has_donors:
            tried = [at for at in tried if not (at in self._models and self._models[at].has_forest)]
        if has_donors:
            if len(x.rows) < _ROWS_TO_TELL:
                return None
            tried = [at for at in tried if not self._proposal(x.column, at).is_curved]
        trials = [trial for at in tried if (trial := self._trial(x.column, at, model.is_plain))]
        gain, outcome = max(trials, key=lambda trial: trial[0], default=(-np.inf, None))
        if outcome is None:
            return None
        is_nearest = outcome.column == tried[0]
        gain += is_nearest * outcome.is_curved * _allowance(model) - x.doubt()
        if gain < _OVERWHELMING * (not is_nearest and x.column in self._nonlinear_in(tried[0])):
            return None
        proposal = self._proposal(x.column, outcome.column)
        # A proposal learns from its own draws, so one that must follow curves drifts.
        return None if proposal.is_curved and gain < _OVERWHELMING else Found(outcome, proposal)

    def _find_curves(self, y: int) -> set[int]:
        """The columns in which this one is curved, or that it crosses."""
        if (model := self._models.get(y)) is None:
            model = choose_model(self._state, self._targets(y)._replace(simple=True), self._rng(y))
        return set.union(*model.nonlinear_in(self._state.basis)) if isinstance(model, ColumnModel) else set()

    def _propose(self, x: int, y: int) -> Any:
        return choose_model(self._state, self._targets.proposing(x, [y]), self._rng(x, y))

    def _try(self, x: int, y: int, is_plain: bool) -> tuple[float, Outcome] | None:
        return _as_outcome(self._state, self._targets(x), self._targets(y), is_plain, self._rng(x, y))


def _allowance(model: ColumnModel) -> float:
    """Crowded gaps that follow an outcome count against it in the complete rows.

    That is no excuse where a scale, or a curve with normal errors, accounts for the column as it is.
    """
    if not (model.amount and model.scale) or model.gaps_per_donor <= CROWDED or model.scale.power != 1:
        return 0
    return 0 if model.is_curved and not isinstance(model.amount.regression, Residuals) else _ALLOWANCE


def _as_outcome(
    state: State, x: Target, y: Target, is_plain: bool, rng: np.random.Generator
) -> tuple[float, Outcome] | None:
    """By how much the rows that have both fit better with y as a response to x than the other way round.

    That is net of the evidence that it needs. None if they clearly do not, or if y does not follow a plain
    parametric model, which the draws would rest on. `is_plain` says that a plain regression fits x.
    """
    margin = state.basis.margins[x.column]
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
        if is_plain or margin.scale.power or len(rows) < _ROWS_TO_TELL:
            return None
        forward = model_of(y._replace(terms=y.terms[y.terms != basis.starts[x.column]]))
    equation: Any = forward.choice or forward.amount
    regression = equation.regression
    if isinstance(regression, Multinomial) or (
        isinstance(regression, LocalResiduals) and not regression.is_mild
    ):
        return None
    bar = _EVIDENCE + curved * _CURVE_EVIDENCE * len(rows)
    others = model_of(y, x).deviance - forward.deviance - model_of(x, y).deviance
    for simple in (True, False):  # a forest can only lower the gain, and is slow
        if not (gain := others + model_of(x, simple=simple).deviance - bar) > -DOUBT - _ALLOWANCE:
            return None
    regression = regression.regression if isinstance(regression, LocalResiduals) else regression
    equation = replace(equation, regression=regression, rows=y.rows, weights=effective(y.weights[y.rows]))
    model = replace(forward, choice=forward.choice and equation, amount=forward.amount and equation)
    model = replace(model, reach=model.margin.widened(1))
    return gain, Outcome(y.column, model, equation, curved)

"""The model of the user's analysis, as a likelihood for its covariates and a model for its outcome."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from weka_impute.algorithms.draws.formula import Formula, Read
from weka_impute.algorithms.draws.linear import Linear, least_squares
from weka_impute.algorithms.draws.logistic import Ordinal
from weka_impute.algorithms.draws.margins import BoxCox
from weka_impute.algorithms.draws.multilevel import Multilevel, random_effects
from weka_impute.algorithms.draws.predictors import effective, with_random_effects
from weka_impute.algorithms.draws.regression import Likelihood, Rows, Sample, Visit, combine, gram, maximize
from weka_impute.algorithms.draws.sampling import Uniforms
from weka_impute.algorithms.draws.selection import choose_terms
from weka_impute.algorithms.draws.targets import Target
from weka_impute.algorithms.draws.terms import State
from weka_impute.errors import ImputeError
from weka_impute.table import Floats, Ints


class Analysis:
    """The model of the outcome: the formula's terms, and linear ones for the columns that it leaves out."""

    def __init__(self, formula: Formula, state: State, target: Target, rng: np.random.Generator) -> None:
        self.formula, self._target, self._margin = formula, target, state.basis.margins[target.column]
        self._weights, read = effective(target.weights[target.rows]), _reader(state, target.rows)
        lines, outcomes = formula.matrix(read), formula.outcome.value(read)
        if not (np.isfinite(lines).all() and np.isfinite(outcomes).all()):
            raise ImputeError("a term of the analysis is not finite in some row, as the log of 0: change it")
        self._scales = [BoxCox.fit(line) for line in lines]
        self._kept = _independent(np.array([scale(x) for scale, x in zip(self._scales, lines, strict=True)]))
        nominal = target.attribute.is_nominal
        if nominal and (formula.event or not (self._margin.ordered or self._margin.n_levels == 2)):
            raise ImputeError(
                f"the outcome {target.attribute.name!r} must be a number, or have two or ordered labels: "
                "draw without the analysis"
            )
        categorical = not formula.event and (nominal or self._margin.n_levels == 2)
        self._levels, self._scale = np.unique(outcomes) if categorical else None, BoxCox.fit(outcomes)
        proxy = self._scale(outcomes) if formula.event is None else 2.0 * formula.event.value(read)
        self._others, ridge = choose_terms(
            state, target.column, target.rows, target.terms, proxy[None], False, target.among
        )
        self._ridge = np.append(ridge, np.zeros(len(self._kept)))
        self._regression = self._choose_regression(state, rng)

    def fit(self, state: State, visit: Visit) -> "AnalysisFit":
        return AnalysisFit(self, self._regression(self._sample(state), visit))

    def predictors(self, state: State, rows: Ints, read: Read) -> Rows:
        lines = self.formula.matrix(read)
        own = np.array([self._scales[at](lines[at]) for at in self._kept]).reshape(-1, len(rows))
        x = np.vstack([self._others.matrix(state, rows), own])
        return Rows(x, None if state.groups is None else state.groups[rows])

    def response(self, read: Read) -> Any:
        with np.errstate(all="ignore"):
            outcomes = self.formula.outcome.value(read)
        if self.formula.event:
            return outcomes, 1.0 * self.formula.event.value(read)
        if self._levels is None:
            return self._scale(outcomes)
        return np.searchsorted(self._levels, outcomes).clip(max=len(self._levels) - 1)

    def draw_outcomes(self, fit: Likelihood, state: State, rows: Ints, uniforms: Uniforms) -> Floats:
        predictors, delta = self.predictors(state, rows, _reader(state, rows)), self._target.delta
        if self._levels is not None:
            return self._margin.legal(
                self.formula.outcome.inverse(self._levels[fit.draw(predictors, uniforms, delta)])
            )
        scores = np.nan_to_num(fit.draw(predictors, uniforms))
        with np.errstate(over="ignore"):
            amounts = self.formula.outcome.inverse(self._scale.inverse(scores)).clip(*self._margin.widened(2))
        values = self._margin.shifted(amounts, 0.0, lambda: np.full(len(rows), 0.5))
        return self._margin.shifted(values, delta, uniforms) if delta else values

    def _sample(self, state: State) -> Sample:
        rows, n_groups = self._target.rows, 0 if state.groups is None else len(state.first_rows)
        read = _reader(state, rows)
        return Sample(
            self.predictors(state, rows, read), self.response(read), self._weights, self._ridge, n_groups
        )

    def _choose_regression(self, state: State, rng: np.random.Generator) -> Any:
        sample, target = self._sample(state), self._target
        if self.formula.event:
            return _cox
        if self._levels is not None:
            return with_random_effects(state, target, self._others, sample, Ordinal.estimate(sample), rng)
        residuals = least_squares(sample, 1e-6).residuals
        if target.multilevel:
            own = np.arange(self._others.width, len(self._ridge))
            times = None if target.time is None else state.terms[target.time, target.rows]
            is_time = (
                int(at)
                for at in own
                if times is not None and np.corrcoef(sample.rows.x[at], times)[0, 1] > 0.999
            )
            if len(random := random_effects(sample.rows, residuals, own, next(is_time, None))):
                return Multilevel.estimate(sample, random, rng)
        return Linear(float(residuals.var()))


@dataclass(frozen=True, eq=False)
class AnalysisFit:
    analysis: Analysis
    fit: Likelihood

    def draw_outcomes(self, state: State, rows: Ints, uniforms: Uniforms) -> Floats:
        return self.analysis.draw_outcomes(self.fit, state, rows, uniforms)

    def log_density(self, state: State, column: int, rows: Ints, values: Floats) -> Floats:
        def read(at: int) -> Floats:
            return values if at == column else state.cells[rows, at]

        predictors = self.analysis.predictors(state, rows, read)
        densities = self.fit.log_density(predictors, self.analysis.response(read))
        # A value for which a term is undefined, as a negative one under a root, is never kept.
        return np.where((np.abs(predictors.x) < 1e6).all(axis=0), densities, np.nan)


class _CoxFit(NamedTuple):
    coefficients: Floats
    times: Floats
    hazards: Floats  # cumulative, before the first of the times and at each

    def log_density(self, rows: Rows, y: tuple[Floats, Floats]) -> Floats:
        scores = combine(rows.x, self.coefficients).clip(-50, 50)
        return y[1] * scores - self.hazards[np.searchsorted(self.times, y[0], "right")] * np.exp(scores)


def _cox(sample: Sample, visit: Visit) -> _CoxFit:
    """The partial likelihood and the baseline hazard, both with Breslow's handling of ties."""
    order = np.argsort(sample.y[0], kind="stable")
    x, times, weights = sample.rows.x[1:, order], sample.y[0][order], sample.weights[order]
    events = sample.y[1][order] * weights
    first, last = np.searchsorted(times, times), np.searchsorted(times, times, "right") - 1

    def at_risk(values: Floats) -> Floats:
        return values[..., ::-1].cumsum(axis=-1)[..., ::-1][..., first]

    def risks_and_hazards(point: Floats) -> tuple[Floats, Floats, Floats]:
        risks = weights * np.exp((point @ x).clip(-50, 50))
        totals = at_risk(risks)
        return risks, totals, (events / totals).cumsum()[last]

    def objective(point: Floats) -> tuple[float, Floats, Floats]:
        risks, totals, hazards = risks_and_hazards(point)
        means = at_risk(x * risks) / totals
        information = gram(x, risks * hazards) - gram(means, events)
        return events @ (point @ x - np.log(totals)), (x - means) @ events, information

    stabiliser, prior = np.full(len(x), 0.15), sample.ridge[1:] * events.mean()
    mode = maximize(objective, visit.memory.get(_cox, np.zeros(len(x))), stabiliser + prior)
    visit.memory[_cox] = mode.estimate
    drawn = mode.perturbed(stabiliser, prior + 1e-6, visit.rng)
    return _CoxFit(np.append(0, drawn), times, np.append(0, risks_and_hazards(drawn)[2]))


def _reader(state: State, rows: Ints) -> Read:
    return lambda column: state.cells[rows, column]


def _independent(lines: Floats) -> Ints:
    """Those of these centred lines that the earlier ones do not span."""
    axes, kept = np.empty((0, lines.shape[1])), []
    for at, line in enumerate(lines):
        left = line - (axes @ line) @ axes
        if left @ left > 1e-10 * len(line):
            axes = np.vstack([axes, left / np.linalg.norm(left)])
            kept.append(at)
    return np.array(kept, np.intp)

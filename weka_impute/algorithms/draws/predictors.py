"""Gives a column's equation the predictors that the data ask for: terms, curves, a forest, random effects."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from weka_impute.algorithms.draws.curves import choose_curves
from weka_impute.algorithms.draws.forest import Forest
from weka_impute.algorithms.draws.linear import least_squares
from weka_impute.algorithms.draws.logistic import Multinomial, Ordinal
from weka_impute.algorithms.draws.models import Equation
from weka_impute.algorithms.draws.multilevel import MultilevelProbit, random_effects
from weka_impute.algorithms.draws.regression import Regression, Rows, Sample
from weka_impute.algorithms.draws.selection import by_strength, choose_terms
from weka_impute.algorithms.draws.targets import Target
from weka_impute.algorithms.draws.terms import Design, State
from weka_impute.algorithms.support import spread_rows
from weka_impute.table import Floats, Ints

_FOREST_TRIAL_ROWS, _FEWEST_FOREST_ROWS, _MOST_FOREST_COLUMNS = 1500, 40, 64
# A forest must save so much deviance: more than chance would, and a share of a row's, to be worth its time.
_FOREST_EVIDENCE, _FOREST_GAIN = 10, 0.03
_MOST_GAPS_PER_DONOR = 1.2  # beyond which the donors of a leaf would speak for too many


class Overlap(NamedTuple):
    """What an equation expects of its donors and of its column's gaps, each in ascending order."""

    donors: Floats
    gaps: Floats

    @classmethod
    def of(cls, state: State, equation: Equation, y: Floats) -> Self | None:
        """None if the gaps are all in rows that are yet to come."""
        design = equation.design
        if not len(gaps := np.flatnonzero(state.gaps[:, design.column])):
            return None
        sample = Sample(Rows(design.matrix(state, equation.rows)), y, equation.weights, equation.ridge)
        fit = least_squares(sample, equation.ridge + 0.1)
        return cls(np.sort(y - fit.residuals), np.sort(fit.coefficients @ design.matrix(state, gaps)))

    @property
    def gaps_per_donor(self) -> float:
        """Among the rows that are like a gap, on average over the gaps."""
        n_bins = min(len(self.gaps) // 10 + 2, 8)
        edges = self.gaps[np.arange(1, n_bins) * len(self.gaps) // n_bins] - 1e-9
        lending, lacking = (np.diff([0, *np.searchsorted(means, edges), len(means)]) for means in self)
        return float(lacking @ (lacking / (lending + 1)) / len(self.gaps))


def effective(weights: Floats) -> Floats:
    """Sampling weights whose sum is Kish's effective number of rows."""
    weights = weights / weights.max()
    return weights * (weights.sum() / (weights @ weights))


def logged(state: State, target: Target) -> Target:
    """A far value of a skewed predictor would explode on the way back from a logarithm."""
    return target._replace(terms=target.terms[~state.basis.unlogged.take(target.terms, mode="wrap")])


def linear_design(state: State, target: Target, rows: Ints, y: Floats) -> tuple[Design, Floats]:
    """Of the group means, which the groups alone must pay for, the weak ones are left to `choose_curves`."""
    terms, width = target.terms, len(state.basis.owners)
    if target.multilevel and np.count_nonzero(terms >= width) > len(state.first_rows) / 5:
        terms = terms[terms < width]
    return choose_terms(state, target.column, rows, terms, y, not target.restricted, target.among)


def with_curves(
    state: State, target: Target, equation: Equation, rows: Ints, working: tuple[Floats, Floats], y: Floats
) -> Equation:
    """`working` has the residuals and weights of all the target's rows, and `y` the response in `rows`."""
    residuals, weights = (part[np.searchsorted(target.rows, rows)] for part in working)
    design = choose_curves(state, target, equation.design, rows, residuals, weights, y)
    return replace(
        equation, design=design, ridge=np.append(equation.ridge, np.zeros(design.width - len(equation.ridge)))
    )


def may_grow_forest(target: Target) -> bool:
    enough = len(target.rows) >= _FEWEST_FOREST_ROWS or target.model == "forest"
    return enough and len(target.predictors) > 0 and not target.simple


def has_donors_enough(equation: Equation) -> bool:
    return equation.gaps_per_donor <= _MOST_GAPS_PER_DONOR


def with_forest_if_better(
    state: State, target: Target, equation: Equation, y: Floats, deviance: Callable[[Equation], float]
) -> Equation:
    asked = target.model == "forest"
    if not may_grow_forest(target):
        return equation
    forest = forest_for(state, target, y)
    tried = spread_rows(len(equation.rows), _FOREST_TRIAL_ROWS)
    if equation.n_categories:  # every category must take part
        codes = equation.response(state.cells[equation.rows, target.column])
        tried = np.union1d(np.arange(len(codes))[tried], np.unique(codes, return_index=True)[1])
    trial = replace(equation, rows=equation.rows[tried], weights=equation.weights[tried])
    bar = max(_FOREST_EVIDENCE, _FOREST_GAIN * len(trial.rows))
    better = asked or deviance(trial) - deviance(replace(trial, forest=forest)) > bar
    return replace(equation, forest=forest) if better else equation


def forest_for(state: State, target: Target, y: Floats) -> Forest:
    columns, basis = target.predictors, state.basis
    if len(columns) > _MOST_FOREST_COLUMNS:
        rows = target.rows[spread_rows(len(target.rows), y.shape[1])]
        terms = target.terms[target.terms < len(basis.owners)]
        owners = basis.owners[terms[by_strength(state.terms[terms].take(rows, axis=1), y)]]
        columns = np.sort(list(dict.fromkeys(owners))[:_MOST_FOREST_COLUMNS])
    return Forest.on(basis, columns)


def varying_terms(state: State, target: Target, design: Design, sample: Sample, residuals: Floats) -> Ints:
    if not target.multilevel:
        return np.empty(0, np.intp)
    own = np.flatnonzero((design.terms > 0) & (design.terms < len(state.basis.owners)))
    time = next((int(line) for line in own if design.terms[line] == target.time), None)
    return random_effects(sample.rows, residuals, own, time)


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
    random = varying_terms(
        state, target._replace(time=None), design, sample, regression.working_residuals(sample)[0]
    )
    return MultilevelProbit.estimate(sample, random, rng) if len(random) else regression

"""The curves, steps and interactions that a regression's residuals ask for."""

from dataclasses import replace
from itertools import combinations

import numpy as np

from weka_impute.algorithms.draws.regression import plus_diagonal
from weka_impute.algorithms.draws.selection import bar_for, by_strength, forward_selection
from weka_impute.algorithms.draws.targets import Target
from weka_impute.algorithms.draws.terms import Design, State
from weka_impute.table import Floats, Ints, Mask

_MOST_CURVES, _MOST_LEFT_OUT = 12, 100
_MOST_CURVED, _MOST_CROSSED, _MOST_STEPPED = 12, 8, 3  # of the terms, the strongest first
_KNOTS = (0.1, 0.3, 0.5, 0.7, 0.9)  # as quantiles
_LIKELIEST_BAR = 5.5  # of deviance, for the square of the strongest term
_STEP_EVIDENCE = 5  # a step must make up for the search for its threshold
_ROWS_PER_CURVE, _AMPLE_ROWS = 15, 25  # for each predictor


def choose_curves(
    state: State, target: Target, design: Design, rows: Ints, residuals: Floats, weights: Floats, y: Floats
) -> Design:
    """The design with those that pass a score test, and with any left-out terms that now do."""
    basis, terms = state.basis, design.terms[1:] if target.among else target.terms
    if not len(terms):
        return design
    own = terms[terms < len(basis.owners)]
    own = own[~basis.unlogged[own]]
    ranked = own[by_strength(state.terms[own].take(rows, axis=1), y[None])]
    curved, crossed = ranked[basis.curved[ranked]][:_MOST_CURVED], ranked[:_MOST_CROSSED]
    products = [(a, b) for a, b in combinations(crossed, 2) if basis.owners[a] != basis.owners[b]]
    products += [(term, 0) for term in np.setdiff1d(terms, design.terms)[:_MOST_LEFT_OUT]]
    products += [(term, term) for term in curved]
    values = state.terms[curved].take(rows, axis=1)
    roots = np.sqrt(np.maximum(weights, 1e-6))
    given, residuals = design.matrix(state, rows) * roots, residuals / roots
    candidates = Design(
        terms[:0],
        design.column,
        products=np.array(products, np.intp).reshape(-1, 2),
        bent=np.repeat(curved, len(_KNOTS)),
        knots=np.sort(values, axis=1)[:, (np.array(_KNOTS) * len(rows)).astype(int)].ravel(),
        stepped=curved[:_MOST_STEPPED],
        thresholds=_thresholds(values[:_MOST_STEPPED], given, residuals, roots),
    )
    bars = _bars(candidates, ranked, len(rows), len(given)) + target.doubt(candidates.width)
    most = min(_MOST_CURVES, (len(rows) - len(given)) // _ROWS_PER_CURVE)
    chosen = np.zeros(candidates.width, bool)
    chosen[forward_selection(given, candidates.matrix(state, rows) * roots, residuals, most, bars)] = True
    return _extended(design, candidates, chosen, room=len(rows) / _AMPLE_ROWS - len(given))


def _bars(candidates: Design, ranked: Ints, n_rows: int, n_given: int) -> Floats:
    """A curve that is missed biases the draws, and one too many only widens them. So the likeliest need less:
    the squares and products of the strongest terms.
    """
    bars = np.full(candidates.width, bar_for(candidates.width, n_rows, 3))
    bars[len(bars) - len(candidates.stepped) :] += _STEP_EVIDENCE
    if n_rows >= _AMPLE_ROWS * (n_given + 1):
        ranks = {term: rank for rank, term in enumerate(ranked.tolist(), 1)}
        for at, (first, second) in enumerate(candidates.products.tolist()):
            if second:
                bars[at] = min(bars[at], _LIKELIEST_BAR + 2 * np.log(ranks[first] * ranks[second]))
    return bars


def _extended(design: Design, candidates: Design, chosen: Mask, room: float) -> Design:
    """The data seldom tell one curve from another, and taking only the best would hide that doubt.

    So if there is `room` for more predictors, a term with one curve gets its square, its cube and a bend, and
    one with several gets all its bends.
    """
    curved = candidates.bent[:: len(_KNOTS)]
    products, bent, steps = np.split(chosen, np.cumsum([len(candidates.products), len(candidates.bent)]))
    squares, bends = products[len(products) - len(curved) :], bent.reshape(-1, len(_KNOTS))  # views
    counts, cubed = squares + bends.sum(axis=1), curved[:0]
    if chosen.sum() + 3 * np.count_nonzero(counts) <= room:
        squares[counts > 0] = bends[counts == 1, len(_KNOTS) // 2] = bends[counts > 1] = True
        cubed = curved[counts == 1]
    return replace(
        design,
        products=candidates.products[products],
        bent=candidates.bent[bent],
        knots=candidates.knots[bent],
        cubed=cubed,
        stepped=candidates.stepped[steps],
        thresholds=candidates.thresholds[steps],
    )


def _thresholds(x: Floats, given: Floats, y: Floats, roots: Floats) -> Floats:
    """For each line of `x`, where a step would add most to the `given` predictors. `roots` weigh the rows."""
    axes = np.linalg.solve(np.linalg.cholesky(plus_diagonal(given @ given.T, 1e-9)), given)
    weighed = np.vstack([roots, y - (axes @ y) @ axes, axes]) * roots
    thresholds, edge = np.empty(len(x)), len(y) // 20
    for at, line in enumerate(x):
        order = np.argsort(line)
        ordered, sums = line[order], weighed.take(order, axis=1).cumsum(axis=1)
        sizes = np.maximum(sums[0] - np.einsum("kn,kn->n", sums[2:], sums[2:]), 1e-6)
        gains = (sums[1] ** 2 / sizes)[:-1] * (ordered[1:] > ordered[:-1])
        best = edge + np.argmax(gains[edge : len(gains) - edge])
        thresholds[at] = (ordered[best] + ordered[best + 1]) / 2
    return thresholds

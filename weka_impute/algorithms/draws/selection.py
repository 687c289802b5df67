"""Which terms predict a column, and how far they are shrunk.

Shrinkage helps a guess but biases an estimate. So every term enters unshrunk while the rows can afford it,
and those with clear evidence always do.
"""

from dataclasses import replace

import numpy as np

from weka_impute.algorithms.draws.regression import plus_diagonal
from weka_impute.algorithms.draws.terms import Design, State
from weka_impute.algorithms.support import spread_rows
from weka_impute.learners.rowwise import row_blocks
from weka_impute.table import Floats, Ints

_ROWS_PER_FREE_TERM = 8
_FEW_TERMS = 8  # beyond these, each needs twice as many rows
_MOST_TERMS = 100
_SHORTLIST = 48
_PARTNERS, _SCREENED_ROWS = 32, 1000


def forward_selection(given: Floats, candidates: Floats, y: Floats, most: int, bars: Floats | float) -> Ints:
    """The candidates that add to the `given` predictors, by a score test that allows for unequal variances.

    Each must pass its bar, which a single far row cannot do.
    """
    if most < 1 or not len(candidates):
        return np.empty(0, np.intp)
    bars = np.broadcast_to(bars, len(candidates))
    floors = 1e-8 * np.einsum("kn,kn->k", candidates, candidates) + 1e-12
    left = residuals_of(given, np.vstack([y, candidates]))
    y, left, names, chosen = left[0], left[1:], np.arange(len(candidates)), list[int]()
    while len(chosen) < most:
        squares, pulls = left * left, np.square(left @ y)
        sizes = squares.sum(axis=1)
        variance = y @ y / max(len(y) - len(given) - len(chosen), 1)
        gains = np.where(sizes > floors[names], pulls / (sizes * variance + 1e-300), 0)
        passing = (gains > bars[names]) & (pulls > 0.75 * bars[names] * (squares @ (y * y)))
        if variance < 1e-14 or not passing.any():
            break
        best = np.argmax((gains - bars[names]) * passing)
        chosen.append(names[best])
        axis = left[best] / np.sqrt(sizes[best])
        if len(names) > _SHORTLIST:
            kept = np.argsort(-gains, kind="stable")[:_SHORTLIST]
            left, names = left[kept], names[kept]
        y = y - (y @ axis) * axis
        left -= (left @ axis)[:, None] * axis
    return np.sort(np.array(chosen, np.intp))


def bar_for(n_candidates: int, n_rows: int, margin: float) -> float:
    """It rises with the number of candidates, so that chance seldom passes it (Foster and George 1994)."""
    return float(max(2 * np.log(max(n_candidates, 1)) + margin, np.log(n_rows) + min(margin - 2, 0)))


def choose_terms(
    state: State, column: int, rows: Ints, terms: Ints, y: Floats, components: bool, among: int = 0
) -> tuple[Design, Floats]:
    """A design from these terms, and the ridge of each of its predictors. `y` has one line or several.

    If the terms are a shortlist, `among` says of how many.
    """
    x = state.terms[terms].take(rows, axis=1)
    varied = x.min(axis=1, initial=np.inf) < x.max(axis=1, initial=-np.inf) - 1e-9
    terms, x = terms[varied], x[varied]
    cost = _ROWS_PER_FREE_TERM * (len(terms) + max(len(terms) - _FEW_TERMS, 0))
    if cost <= len(rows) and max(len(terms), among) <= _MOST_TERMS:
        return Design(np.append(0, terms), column), np.zeros(len(terms) + 1)
    wide = max(len(terms), among) > min(_MOST_TERMS, 0.75 * len(rows))
    margin = wide + 2 * np.log(max(among / max(len(terms), 1), 1))
    design = Design(np.zeros(1, np.intp), column, state.loadings if wide and components else None)
    given = design.matrix(state, rows)
    most = min(len(rows) // _ROWS_PER_FREE_TERM, _SHORTLIST) // len(y) + (len(rows) > 3)
    bar = bar_for(len(terms), len(rows), margin)
    strong = np.unique(np.concatenate([forward_selection(given, x, line, most, bar) for line in y]))
    if wide:
        design = replace(design, terms=np.append(0, terms[strong]))
        return design, np.zeros(len(given) + len(strong))
    weak = np.setdiff1d(np.arange(len(terms)), strong)
    ridge = np.zeros(len(terms) + 1)
    ridge[1 + weak] = _empirical_ridge(np.vstack([given, x[strong]]), x[weak], y) if len(weak) else 0
    return Design(np.append(0, terms), column), ridge


def shortlists(state: State) -> Ints:
    """For each term of a very wide table, those that go most with it beyond the principal components."""
    terms = state.terms[: len(state.basis.owners), spread_rows(len(state.cells), _SCREENED_ROWS)]
    left = residuals_of(np.vstack([terms[0], state.loadings.T @ terms]), terms)
    left = (left / (np.linalg.norm(left, axis=1, keepdims=True) + 1e-6)).astype(np.float32)
    found = []
    for block in row_blocks(len(left), 256):
        strengths = np.abs(left[block] @ left.T)
        found.append(np.argpartition(strengths, -_PARTNERS)[:, -_PARTNERS:].copy())
    return np.concatenate(found)


def by_strength(x: Floats, y: Floats) -> Ints:
    """The lines of `x`, from the most correlated with any line of `y` to the least."""
    x, y = (part - part.mean(axis=1, keepdims=True) for part in (x, y))
    shares = np.square(y @ x.T) / (np.outer(np.einsum("kn,kn->k", y, y), np.einsum("kn,kn->k", x, x)) + 1e-30)
    return np.argsort(-shares.max(axis=0), kind="stable")


def residuals_of(x: Floats, y: Floats) -> Floats:
    return y - np.linalg.solve(plus_diagonal(x @ x.T, 1e-9), x @ y.T).T @ x


def _empirical_ridge(given: Floats, x: Floats, y: Floats) -> float:
    """The ridge for `x` with the highest marginal likelihood, short of one that denies all effect."""
    x, y = residuals_of(given, x), residuals_of(given, y)
    variances, axes = np.linalg.eigh(x @ x.T)
    pulls, freedom = np.square(axes.T @ (x @ y.T)), max(x.shape[1] - len(given), 1)
    ridges = np.geomspace(0.1, 2 * x.shape[1], 16)[:, None]
    squares = np.square(y).sum(axis=1) - (1 / (variances.clip(0) + ridges)) @ pulls
    costs = freedom * np.log(squares.clip(1e-12)).mean(axis=1) + np.log1p(variances.clip(0) / ridges).sum(
        axis=1
    )
    return float(ridges[costs.argmin(), 0])

"""What a column is expected to hold in a row: a ridge regression and a small forest, blended."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weka_impute.learners.forest_bins import Codes
from weka_impute.learners.forest_trees import Growth, Trees, grow_trees
from weka_impute.learners.rowwise import ordered_product
from weka_impute.table import Floats

_GROWTH = Growth(n_trees=32, min_split=5, row_share=0.7)
_RIDGES = np.array([1e-4, 0.01, 0.1, 1, 3, 10, 30, 100])  # in rows
# Below this leverage a donor keeps its own fit. Leaving it out would sort rows with equal predictors
# against their values, and a recipient, which lies in their middle, would only ever get middling ones.
_HARMLESS_LEVERAGE = 0.1


class Rows(NamedTuple):
    """Predictors, in the form of each model."""

    terms: Floats
    codes: Codes


@dataclass(frozen=True)
class Scorer:
    """Scores are one column for a number, or a column for each label."""

    centre: Floats
    slopes: Floats
    level: Floats
    trees: Trees
    forest_share: float

    def score(self, rows: Rows) -> Floats:
        linear = ordered_product(rows.terms - self.centre, self.slopes) + self.level
        if not self.forest_share:
            return linear
        return linear + self.forest_share * (self.trees.predict(rows.codes) - linear)


def fit_scorer(
    rows: Rows,
    target: Floats,
    n_labels: int,
    weights: Floats,
    row_weights: Floats,
    chances: np.ndarray,
    seed: int,
) -> tuple[Scorer, Floats, float]:
    """The model; the scores of the rows that it learnt from, as if they were new; and these scores' noise.

    The noise is what comes of fewer trees voting on them. `weights` are bootstrapped and average 1. The
    forest is random already, and bootstrapping it too only makes it less accurate: it gets `row_weights`.
    """
    goals = (target[:, None] == np.arange(n_labels)) * 1.0 if n_labels else target[:, None]
    centre, level = weights @ rows.terms / len(weights), weights @ goals / len(weights)
    terms = rows.terms - centre
    slopes, leverage = _ridge(terms, goals - level, weights)
    fitted = ordered_product(terms, slopes) + level
    left_out = (goals - fitted) / (1 - leverage)[:, None]  # each row's error, had it not been learnt from

    trees, votes = grow_trees(
        rows.codes, target, n_labels, chances, _GROWTH, seed=seed, weights=row_weights, n_voted=len(target)
    )
    voted = np.where(votes.counts[:, None] > 0, votes.means, goals - left_out)
    share = _best_share(left_out, voted - (goals - left_out), weights)

    linear = fitted - left_out * np.maximum(leverage - _HARMLESS_LEVERAGE * weights, 0)[:, None]
    scatter = np.median(votes.scatter * (1 / np.maximum(votes.counts, 1) - 1 / _GROWTH.n_trees))
    noise = share * float(np.sqrt(scatter / goals.shape[1]))
    return Scorer(centre, slopes, level, trees, share), linear + share * (voted - linear), noise


def _ridge(terms: Floats, goals: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Slopes for centred columns, with the ridge whose leave-one-out error is least, and rows' leverages."""
    weighted = terms * weights[:, None]
    variances, axes = np.linalg.eigh(weighted.T @ terms)
    turned, pulls = terms @ axes, axes.T @ (weighted.T @ goals)
    inverses = 1 / (variances.clip(0) + _RIDGES[:, None])
    leverages = np.minimum(weights * (inverses @ np.square(turned).T + 1 / len(terms)), 0.99)
    errors = [
        np.square(goals - turned @ (pulls * inverse[:, None])).sum(axis=1) @ (weights / (1 - leverage) ** 2)
        for inverse, leverage in zip(inverses, leverages, strict=True)
    ]
    best = int(np.argmin(errors))
    return axes @ (pulls * inverses[best][:, None]), leverages[best]


def _best_share(errors: Floats, steps: Floats, weights: Floats) -> float:
    """How far, from 0 to 1, to follow `steps` so as to cancel most of `errors`."""
    gain, size = (weights @ (errors * steps)).sum(), (weights @ np.square(steps)).sum()
    return float(np.clip(gain / size, 0, 1)) if size > 0 else 0.0

"""The flexible part of a column's model: the votes of a forest, which its regression takes as a predictor.

A forest alone pulls its guesses towards the middle. The regression undoes that, and leaves residuals that
are uncorrelated with every term, so that linear relations keep their strength.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from weka_impute.algorithms.draws.regression import Visit
from weka_impute.algorithms.draws.sampling import LeafMates, Uniforms, bootstrap
from weka_impute.algorithms.draws.terms import Basis, State
from weka_impute.learners.forest_bins import Bins, Codes, pad_lanes
from weka_impute.learners.forest_trees import Growth, Trees, grow_trees
from weka_impute.table import Floats, Ints

_N_TREES, _DONOR_TREES = 16, 6
_ROW_SHARE = 0.55
_MOST_TREE_ROWS = 3000
_LANE_SHARE = 1.0
_LEAVES = Growth(n_trees=1, min_split=8, min_leaf=2)


@dataclass(frozen=True, eq=False)
class Forest:
    """The lanes of the predictors, padded with unused ones, and the chance that a node tries each."""

    lanes: Ints
    chances: Any

    @classmethod
    def on(cls, basis: Basis, columns: Ints) -> Self:
        lanes = np.concatenate([np.arange(*basis.lane_starts[at : at + 2]) for at in columns])
        bins = Bins(*(tuple(part[at] for at in columns) for part in (basis.bins.edges, basis.bins.lanes)))
        return cls(np.resize(lanes, pad_lanes(len(lanes))), bins.chances(_LANE_SHARE))

    def codes(self, state: State, rows: Ints) -> Codes:
        if state.codes.shape[1] > 16 * len(self.lanes):  # whole rows are quicker to copy, unless very long
            return state.codes[np.ix_(rows, self.lanes)]
        return state.codes.take(rows, axis=0).take(self.lanes, axis=1)

    def grow(
        self,
        codes: Codes,
        y: Floats,
        n_labels: int,
        weights: Floats,
        rng: np.random.Generator,
        is_rough: bool,
    ) -> tuple[Trees, Floats]:
        """The trees, and the rows' votes from those that did not see them."""
        growth = Growth(
            _DONOR_TREES if is_rough else _N_TREES,
            min_split=5,
            row_share=min(_ROW_SHARE, _MOST_TREE_ROWS / len(y)),
        )
        seed, y = int(rng.integers(2**63)), y.astype(np.float64)
        trees, votes = grow_trees(
            codes,
            y,
            n_labels,
            self.chances,
            growth,
            seed=seed,
            weights=weights,
            n_voted=len(y),
        )
        neutral = 1 / n_labels if n_labels else y.mean()
        return trees, np.where(votes.counts > 0, votes.means.T, neutral)


def leaves_of(trees: Trees, codes: Codes) -> Ints:
    """A line for each of the first few trees. No two trees' leaves have the same number."""
    from weka_impute.learners.forest_kernels import walk

    leaves = np.empty((min(len(trees.roots), _DONOR_TREES), len(codes)), np.uint32)
    codes, rows = np.ascontiguousarray(codes), np.arange(len(codes), dtype=np.uint32)
    for root, line in zip(trees.roots, leaves, strict=False):
        walk(trees.children, trees.tests, root, codes, rows, line)
    return leaves.astype(np.intp)


@dataclass(frozen=True, eq=False)
class LeafDonors:
    """For a column with too many labels for a regression: the label of a donor in the same leaf of a tree."""

    forest: Forest | None  # None if there is no predictor
    rows: Ints
    values: Floats
    weights: Floats

    description = "donors in the same leaf of a tree"
    has_forest = True

    def fit(self, state: State, visit: Visit) -> Callable[[State, Ints, Uniforms], Floats]:
        forest, weights = self.forest, bootstrap(self.weights, visit.rng)
        if forest is not None:
            distinct, labels = np.unique(self.values, return_inverse=True)
            codes, seed = forest.codes(state, self.rows), int(visit.rng.integers(2**63))
            tree, _ = grow_trees(
                codes,
                labels.astype(float),
                len(distinct),
                forest.chances,
                _LEAVES,
                seed=seed,
                weights=weights,
            )

        def leaves(state: State, rows: Ints) -> Ints:
            return leaves_of(tree, forest.codes(state, rows)) if forest else np.zeros((1, len(rows)), np.intp)

        mates = LeafMates(leaves(state, self.rows), weights)
        return lambda state, rows, uniforms: self.values[mates(leaves(state, rows)[0], uniforms())]

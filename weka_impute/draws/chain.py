"""One draw: a short chain of visits to the columns with gaps."""

from dataclasses import dataclass

import numpy as np

from weka_impute.draws.luck import row_luck
from weka_impute.draws.matching import Ranking, draw_labels, draw_numbers
from weka_impute.draws.predictors import Features
from weka_impute.draws.scores import Rows, T, fit_scorer
from weka_impute.learners.forest_bins import Codes
from weka_impute.learners.forest_trees import Growth, grow_trees
from weka_impute.learners.gaussian_fit import fit_gaussian
from weka_impute.learners.rowwise import map_rows
from weka_impute.table import Floats, Ints, Table

_MOST_LABELS = 32  # a column with more gets the donors in one tree's leaves, which needs no score per label
_LEAVES = Growth(n_trees=1, min_split=8, min_leaf=2)
_BLOCK_ROWS = 16384


@dataclass(frozen=True)
class _Target:
    """A column with gaps. Rows are numbered through the donors and then the recipients."""

    column: int
    n_labels: int
    donors: Ints
    gaps: Ints
    predictors: Ints
    lanes: Ints
    chances: np.ndarray


class Chain:
    """Draws the gaps of `recipients`, which are the rows at `positions` of their table.

    The donors' own gaps are drawn along with them, and only donors are learnt from. So a recipient's draw
    depends on its cells and position and on no other recipient. Every column needs two distinct values.
    """

    def __init__(self, donors: Table, recipients: Floats, positions: Ints, seed: int, jobs: int) -> None:
        self._seed, self._n_donors, self._weights = seed, len(donors), donors.row_weights
        self._positions = np.concatenate([np.arange(len(donors)), positions])
        cells = np.vstack([donors.cells, recipients])
        gaussian = fit_gaussian(donors, max_iter=10, tol=0.02, seed=seed, jobs=jobs).gaussian
        gaps, low, high = np.isnan(cells), np.nanmin(donors.cells, axis=0), np.nanmax(donors.cells, axis=0)
        self._start = np.where(gaps, gaussian.fill(cells, jobs).clip(low, high), cells)
        self._features = Features(donors.with_cells(self._start[: len(donors)]))
        self._codes = self._features.codes(self._start)
        self._targets = [
            self._target(int(column), int(donors.label_counts[column]), gaps[:, column])
            for column in np.flatnonzero(gaps.any(axis=0))
        ]

    def draw(self, number: int) -> Floats:
        """The recipients, completed."""
        cells, codes = self._start.copy(), self._codes.copy()
        # A lone column's last visit owes nothing to the earlier ones.
        for sweep in range(T["sweeps"] - 1 if len(self._targets) == 1 else 0, T["sweeps"]):
            for target in self._targets:
                rng = np.random.default_rng([self._seed, number, sweep, target.column])
                values = self._visit(target, cells, codes, rng)
                cells[target.gaps, target.column] = values
                self._features.recode(codes, target.gaps, target.column, values)
        return cells[self._n_donors :]

    def _target(self, column: int, n_labels: int, gaps: np.ndarray) -> _Target:
        predictors = self._features.predictors_of(column)
        lanes, chances = self._features.lanes(predictors, T["ch"])
        donors = np.flatnonzero(~gaps[: self._n_donors])
        return _Target(column, n_labels, donors, np.flatnonzero(gaps), predictors, lanes, chances)

    def _visit(self, target: _Target, cells: Floats, codes: Codes, rng: np.random.Generator) -> Floats:
        """New values for the column's gaps, from models of one Bayesian bootstrap of the donors."""
        weights = bootstrap(self._weights[target.donors], rng)
        values, seed = cells[target.donors, target.column], int(rng.integers(2**63))
        if target.n_labels > _MOST_LABELS:
            luck = row_luck(rng, self._positions[target.gaps], 1)[0]
            return values[_leaf_mates(target, codes[:, target.lanes], values, weights, seed, luck)]

        def rows(chosen: Ints) -> Rows:
            terms = self._features.terms(cells[chosen], target.predictors)
            return Rows(terms, codes[chosen].take(target.lanes, axis=1))

        goal = values if target.n_labels else self._features.standardize(values, target.column)
        scorer, known = fit_scorer(rows(target.donors), goal, target.n_labels, weights, target.chances, seed)
        scores = map_rows(
            lambda block: scorer.score(rows(target.gaps[block])), len(target.gaps), 1, _BLOCK_ROWS, None
        )
        luck = row_luck(rng, self._positions[target.gaps], max(target.n_labels, 2))
        if target.n_labels:
            return draw_labels(values, known, weights, scores, scorer.noise, luck)
        return values[draw_numbers(goal, known[:, 0], weights, scores[:, 0], scorer.noise, luck)]


def bootstrap(weights: Floats, rng: np.random.Generator) -> Floats:
    """Row weights under one Bayesian bootstrap (Rubin 1981). They average 1."""
    drawn = weights / weights.max() * (rng.standard_exponential(len(weights)) if T["boot"] else 1)
    return drawn / drawn.mean()


def _leaf_mates(
    target: _Target, codes: Codes, labels: Floats, weights: Floats, seed: int, luck: Floats
) -> Ints:
    """For each gap, a donor from the same leaf of one tree."""
    from weka_impute.learners.forest_kernels import walk

    codes = np.ascontiguousarray(codes)
    tree, _ = grow_trees(
        codes[target.donors], labels, target.n_labels, target.chances, _LEAVES, seed=seed, weights=weights
    )
    leaves = np.empty(len(codes), np.uint32)
    walk(tree.children, tree.tests, tree.roots[0], codes, np.arange(len(codes), dtype=np.uint32), leaves)
    return Ranking(leaves[target.donors] * 1.0, weights, reach=0).match(leaves[target.gaps] * 1.0, luck)

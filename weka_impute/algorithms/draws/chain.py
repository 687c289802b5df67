"""One draw: a short chain of visits to the columns with gaps."""

from dataclasses import dataclass

import numpy as np

from weka_impute.algorithms.draws.luck import bootstrap, row_luck
from weka_impute.algorithms.draws.matching import Scored, count_nearest, draw_labels, draw_numbers, match
from weka_impute.algorithms.draws.predictors import Features
from weka_impute.algorithms.draws.scores import Rows, fit_scorer
from weka_impute.algorithms.draws.spread import fit_bands
from weka_impute.algorithms.draws.start import draw_start, rough_gaussian
from weka_impute.common import progress
from weka_impute.learners.forest_bins import Codes
from weka_impute.learners.forest_trees import Growth, grow_trees
from weka_impute.learners.rowwise import map_rows
from weka_impute.table import Floats, Ints, Mask, Table

_SWEEPS = 4
_LANE_SHARE = 0.6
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

    def __init__(self, donors: Table, recipients: Floats, positions: Ints, seed: int) -> None:
        self._donors, self._seed = donors, seed
        self._positions = np.concatenate([np.arange(len(donors)), positions])
        self._cells = np.vstack([donors.cells, recipients])
        self._features = Features(donors.with_cells(rough_gaussian(donors, seed).fill(donors.cells)))
        gaps = np.isnan(self._cells)
        self._targets = [
            self._target(int(column), int(donors.label_counts[column]), gaps[:, column])
            for column in np.flatnonzero(gaps.any(axis=0))
        ]

    def draw(self, number: int) -> Floats:
        """The recipients, completed."""
        if len(self._targets) == 1:  # its last visit owes nothing to the start or to earlier visits
            cells, first_sweep = self._cells.copy(), _SWEEPS - 1
        else:
            rng = np.random.default_rng([self._seed, number])
            with progress.listen(None):
                cells, first_sweep = draw_start(self._donors, self._cells, self._positions, rng), 0
        codes = self._features.codes(cells)
        for sweep in range(first_sweep, _SWEEPS):
            for target in self._targets:
                rng = np.random.default_rng([self._seed, number, 1 + sweep, target.column])
                values = self._visit(target, cells, codes, rng)
                cells[target.gaps, target.column] = values
                self._features.recode(codes, target.gaps, target.column, values)
        return cells[len(self._donors) :]

    def _target(self, column: int, n_labels: int, gaps: Mask) -> _Target:
        predictors = self._features.predictors_of(column)
        lanes, chances = self._features.lanes(predictors, _LANE_SHARE)
        donors = np.flatnonzero(~gaps[: len(self._donors)])
        return _Target(column, n_labels, donors, np.flatnonzero(gaps), predictors, lanes, chances)

    def _visit(self, target: _Target, cells: Floats, codes: Codes, rng: np.random.Generator) -> Floats:
        """New values for the column's gaps, from models of one Bayesian bootstrap of the donors."""
        row_weights = self._donors.row_weights[target.donors]
        weights = bootstrap(row_weights, rng)
        values, seed = cells[target.donors, target.column], int(rng.integers(2**63))
        if target.n_labels > _MOST_LABELS:
            luck = row_luck(rng, self._positions[target.gaps], 1)[0]
            return values[_leaf_mates(target, codes[:, target.lanes], values, weights, seed, luck)]

        def rows(chosen: Ints) -> Rows:
            terms = self._features.terms(cells, chosen, target.predictors)
            return Rows(terms, codes[chosen].take(target.lanes, axis=1))

        goal = values if target.n_labels else self._features.standardize(values, target.column)
        learnt = rows(target.donors)
        scorer, known, noise = fit_scorer(
            learnt, goal, target.n_labels, weights, row_weights, target.chances, seed
        )
        scores = map_rows(
            lambda block: scorer.score(rows(target.gaps[block])), len(target.gaps), 1, _BLOCK_ROWS, None
        )
        luck = row_luck(rng, self._positions[target.gaps], max(target.n_labels, 2))
        donors = Scored(goal, known, weights, noise, count_nearest(row_weights))
        if target.n_labels:
            return draw_labels(donors, scores, luck)
        if bands := fit_bands(learnt.codes, goal - known[:, 0], target.chances, seed + 1):
            own = bands.of(codes[target.gaps].take(target.lanes, axis=1))
            return values[draw_numbers(donors, scores, luck, (bands.of_donors, own))]
        return values[draw_numbers(donors, scores, luck)]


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
    keys = leaves.astype(np.float64)
    return match(keys[target.donors], weights, 1, keys[target.gaps], luck)

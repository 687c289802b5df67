"""The native forest as a column learner."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from weka_impute.learners.forest import Forest
from weka_impute.learners.forest_bins import Bins
from weka_impute.learners.interface import ROUND_ROWS, Learner, Predictor, Round
from weka_impute.learners.rowwise import ChangedRows
from weka_impute.table import Floats, Ints, Table

_ROUNDS_PER_FOREST = 5


@dataclass(frozen=True, eq=False)
class ForestPredictor(Predictor):
    forest: Forest

    def predict(self, cells: Floats) -> Floats:
        return _as_prediction(self.forest.predict(cells))


@dataclass(frozen=True, eq=False)
class ForestLearner(Learner):
    n_trees: int = 100
    seed: int = 0
    bins: Bins | None = None

    def prepared(self, table: Table) -> Learner:
        return replace(self, bins=Bins.fit(table.cells, table.label_counts))

    def train(self, table: Table, target: int, jobs: int) -> Predictor:
        bins = self.bins or Bins.fit(table.cells, table.label_counts)
        forest = Forest.fit(
            bins,
            bins.encode(table.cells),
            table.cells[:, target],
            int(table.label_counts[target]),
            weights=table.weights,
            n_trees=self.n_trees,
            seed=self.seed,
            jobs=jobs,
            without=target,
        )
        return ForestPredictor(forest)

    def rounds(self, table: Table, target: int, jobs: int) -> Round:
        """Each round adds a few trees to a running vote, and grows only the branches that it asks about."""
        if self.bins is None:
            return self.prepared(table).rounds(table, target, jobs)
        bins, codes, n_labels = self.bins, self._codes(table.cells), int(table.label_counts[target])
        known = np.full(len(table), np.nan)
        votes, voters = np.zeros((len(table), max(n_labels, 1))), np.zeros((len(table), 1))

        def play(rows: Ints, labels: Floats, wanted: Ints) -> Floats:
            known[rows] = labels
            asked = codes[wanted]
            played = int(voters.max())
            forest = Forest.fit(
                bins,
                codes,
                known,
                n_labels,
                weights=table.weights,
                n_trees=max(1, self.n_trees // _ROUNDS_PER_FOREST),
                seed=self.seed + (played + 1 << 32),
                jobs=jobs,
                without=target,
                queries=asked,
                row_share=min(1, ROUND_ROWS / np.count_nonzero(~np.isnan(known))),
            )
            votes[wanted] += forest.predict_binned(asked)
            voters[wanted] += 1
            return _as_prediction(votes[wanted] / voters[wanted])

        return play

    @cached_property
    def _codes(self) -> ChangedRows:
        assert self.bins is not None
        return ChangedRows(self.bins.encode)


def _as_prediction(votes: Floats) -> Floats:
    return votes if votes.shape[1] > 1 else votes[:, 0]

"""What the four statistical mechanisms share: a stated share of cells, chosen by a score."""

import numpy as np

from weka_impute.injectors.base import RangeInjector
from weka_impute.options import option
from weka_impute.table import Floats, Mask, Table

# The log-odds of a gap rise by this much for each standard deviation of the rank that it depends on.
_STRENGTH = 2.0


class RatioInjector(RangeInjector):
    """Hides the observed cells with the highest scores.

    The first batch gets the exact share. Later ones, which may be single rows, lose every cell that scores
    as high as those did.
    """

    ratio: float = option(
        default=0.3, minimum=0, maximum=1, help="The share of the chosen columns' observed cells to hide."
    )
    random_state: int | None = option(
        default=0, minimum=0, cli="--seed", weka="-seed", help="Seed of the random choice."
    )

    def _scores(self, table: Table, targets: list[int]) -> Floats:
        """A score for each row and target column."""
        raise NotImplementedError

    def _draw_drivers(self, table: Table) -> tuple[int, ...]:
        """The columns on which the gaps of the others depend."""
        return ()

    def _start(self, table: Table) -> None:
        self._random = np.random.default_rng(self.random_state or 0)
        self.state_.drivers = self._draw_drivers(table)
        self.state_.generator = dict(self._random.bit_generator.state)

    def _hide(self, table: Table) -> Mask:
        targets = self._targets(table)
        hidden = np.zeros(table.cells.shape, dtype=bool)
        observed = ~table.gaps[:, targets]
        if self.ratio and observed.any():
            self._random = np.random.default_rng(0)
            self._random.bit_generator.state = self.state_.generator
            scores = self._scores(table, targets)
            self.state_.generator = dict(self._random.bit_generator.state)
            if self.state_.threshold is None:
                self.state_.threshold = _threshold(scores[observed], self.ratio)
            hidden[:, targets] = scores > self.state_.threshold
        return hidden

    def _scores_from(self, table: Table, column: int) -> Floats:
        """Scores that make a gap likelier where this column is high. Labels are put in a random order."""
        values = table.cells[:, column]
        known = ~np.isnan(values)
        scores = self._random.logistic(size=len(values))
        if known.any():
            effects, attribute = self.state_.effects, table.attributes[column]
            if attribute.name not in effects:
                effects[attribute.name] = self._effect(values[known], attribute.is_quantity)
            scores[known] += np.interp(values[known], *effects[attribute.name])
        return scores

    def _effect(self, values: Floats, ordered: bool) -> tuple[Floats, Floats]:
        # By rank, so that one outlier cannot take all the effect.
        distinct, counts = np.unique(values, return_counts=True)
        order = np.arange(len(counts)) if ordered else self._random.permutation(len(counts))
        ranks = np.empty(len(counts))
        ranks[order] = np.cumsum(counts[order]) - counts[order] / 2 - len(values) / 2
        spread = np.sqrt(np.average(ranks**2, weights=counts)) or 1.0
        return distinct, _STRENGTH * ranks / spread


def _threshold(scores: Floats, ratio: float) -> float:
    """The score that this share of the scores exceeds."""
    n_kept = len(scores) - round(ratio * len(scores))
    return float(np.partition(scores, n_kept - 1)[n_kept - 1]) if n_kept else -np.inf

"""What the four statistical mechanisms share: an exact share of cells, chosen by a score."""

import numpy as np

from weka_impute.injectors.base import RangeInjector
from weka_impute.options import option
from weka_impute.table import Floats, Mask, Table

# The log-odds of a gap rise by this much for each standard deviation of the value that it depends on.
_STRENGTH = 2.0


class RatioInjector(RangeInjector):
    """Hides the observed cells with the highest scores."""

    ratio: float = option(
        default=0.3, minimum=0, maximum=1, help="The share of the chosen columns' observed cells to hide."
    )
    random_state: int | None = option(
        default=0, minimum=0, cli="--seed", weka="-seed", help="Seed of the random choice."
    )

    def _scores(self, table: Table, targets: list[int]) -> Floats:
        """A score for each row and target column."""
        raise NotImplementedError

    def _start(self, table: Table) -> None:
        self._random = np.random.default_rng(self.random_state or 0)

    def _hide(self, table: Table) -> Mask:
        targets = self._targets(table)
        hidden = np.zeros(table.cells.shape, dtype=bool)
        observed = ~table.gaps[:, targets]
        if count := round(self.ratio * observed.sum()):
            scores = self._scores(table, targets)[observed]
            highest = np.zeros(len(scores), dtype=bool)
            highest[np.argpartition(scores, -count)[-count:]] = True
            observed[observed] = highest
            hidden[:, targets] = observed
        return hidden

    def _scores_from(self, table: Table, column: int) -> Floats:
        """Scores that make a gap likelier where this column is high. Labels are put in a random order."""
        values = table.cells[:, column]
        known = ~np.isnan(values)
        distinct, codes = np.unique(values[known], return_inverse=True)
        if not table.attributes[column].is_quantity:
            codes = self._random.permutation(len(distinct))[codes]
        # Ranks, so that one outlier cannot take all the effect.
        counts = np.bincount(codes)
        ranks = (np.cumsum(counts) - counts / 2)[codes]
        scores = self._random.logistic(size=len(values))
        if len(distinct) > 1:
            scores[known] += _STRENGTH * (ranks - ranks.mean()) / ranks.std()
        return scores

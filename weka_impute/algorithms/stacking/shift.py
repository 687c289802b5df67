"""How the rows that lack a column differ from those that have it.

A column is learnt and judged on rows that have it, but used on the others. Where these often lack other
columns too, or lie elsewhere, the training rows are made to resemble them. Differences that chance explains
are ignored, so gaps that fall completely at random change nothing.
"""

import numpy as np

from weka_impute.learners.mixtures import Singles
from weka_impute.table import Floats, Ints, Mask

_SIGNIFICANT = 4.0  # standard errors
_LEAST_HIDDEN = 0.2  # a smaller excess is not worth the time
_MOST_HIDDEN = 0.97  # some rows keep every column, for later rows that have them
_STRATA = 10
_ROWS_PER_STRATUM = 40


class Shift:
    def __init__(self, gaps: Mask, rows: Singles, owners: Ints) -> None:
        """From a table's gaps, and its coordinates with the column that each belongs to."""
        self._gaps = gaps
        marks = _standardised(gaps.astype(np.float64))
        self._values = _standardised(np.where(np.isnan(rows), 0, rows.astype(np.float64)))
        # Correlations, in standard errors; as float32, the last bits that BLAS varies are gone.
        together, elsewhere = (
            (marks.T @ other * len(rows) ** 0.5).astype(np.float32) for other in (marks, self._values)
        )
        self._companions = (together > _SIGNIFICANT) & ~np.eye(len(together), dtype=bool)
        causes = (np.abs(elsewhere) > _SIGNIFICANT) & (owners != np.arange(len(together))[:, None])
        self._directions = np.where(causes & ~self._companions[:, owners], elsewhere, 0)

    def further_gaps(self, column: int, seed: int) -> Mask | None:
        """Cells to hide, so that other columns are missing as often as where this one is; None if they are.

        Each row copies from a random row that lacks the column, which keeps whole patterns together.
        """
        if not self._companions[column].any():
            return None
        lacking, random = self._gaps[:, column], np.random.default_rng(seed)
        patterns = self._gaps[lacking]
        wanted, found = patterns.mean(axis=0), self._gaps[~lacking].mean(axis=0)
        chances = (wanted - found) / np.maximum((1 - found) * wanted, 1e-9) * self._companions[column]
        if chances.max() < _LEAST_HIDDEN:
            return None
        copied = patterns[random.integers(len(patterns), size=len(lacking))]
        return copied & (random.random((len(lacking), 1)) < np.minimum(chances, _MOST_HIDDEN))

    def relevance(self, column: int) -> Floats:
        """For each row that has the column, the odds that a row like it does not, up to a factor."""
        lacking, causes = self._gaps[:, column], np.flatnonzero(self._directions[column])
        if not len(causes):
            return np.ones(np.count_nonzero(~lacking))
        scores = (self._values[:, causes] * self._directions[column, causes]).sum(axis=1)
        n_strata = min(_STRATA, max(2, len(scores) // _ROWS_PER_STRATUM))
        cuts = np.sort(scores)[np.arange(1, n_strata) * len(scores) // n_strata]
        # A tied value on a cut is a stratum of its own.
        strata = np.searchsorted(cuts, scores, "left") + np.searchsorted(cuts, scores, "right")
        missing, present = (np.bincount(strata[rows], minlength=2 * n_strata) for rows in (lacking, ~lacking))
        return ((missing + 1) / (present + 3))[strata[~lacking]]  # a few rows must not decide everything


def _standardised(matrix: Floats) -> Floats:
    centred = matrix - matrix.mean(axis=0)
    return centred / (np.sqrt(np.square(centred).sum(axis=0)) + 1e-30)

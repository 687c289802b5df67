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
        """From a table's gaps and, for `relevance`, its coordinates with the column that each belongs to."""
        self._gaps, marks = gaps, _standardised(gaps.astype(np.float64))

        def likeness(other: Floats) -> Singles:
            """Correlations, in standard errors; as float32, the last bits that BLAS varies are gone."""
            return (marks.T @ other * len(gaps) ** 0.5).astype(np.float32)

        self._companions = (likeness(marks) > _SIGNIFICANT) & ~np.eye(gaps.shape[1], dtype=bool)
        self._values = _standardised(np.where(np.isnan(rows), 0, rows.astype(np.float64)))
        elsewhere = likeness(self._values)
        causes = (np.abs(elsewhere) > _SIGNIFICANT) & (owners != np.arange(gaps.shape[1])[:, None])
        self._directions = np.where(causes & ~self._companions[:, owners], elsewhere, 0)

    def further_gaps(self, column: int, seed: int) -> Mask | None:
        """Cells to hide, so that other columns are missing as often as where this one is; None if they are.

        Each row copies from a random row that lacks the column, which keeps whole patterns together.
        """
        chances = self._excess(column)
        if chances.max() < _LEAST_HIDDEN:
            return None
        patterns, random = self._gaps[self._gaps[:, column]], np.random.default_rng(seed)
        copied = patterns[random.integers(len(patterns), size=len(self._gaps))]
        return copied & (random.random((len(self._gaps), 1)) < np.minimum(chances, _MOST_HIDDEN))

    def _excess(self, column: int) -> Floats:
        """For each other column, the share of its gaps beside this one's that chance does not account for."""
        excess, companions = np.zeros(self._gaps.shape[1]), np.flatnonzero(self._companions[column])
        if len(companions):
            lacking, gaps = self._gaps[:, column], self._gaps[:, companions]
            wanted, found = gaps[lacking].mean(axis=0), gaps[~lacking].mean(axis=0)
            excess[companions] = (wanted - found) / np.maximum((1 - found) * wanted, 1e-9)
        return excess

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

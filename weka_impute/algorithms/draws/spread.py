"""Sorts rows by how far a number strays from its score, so that steady rows do not borrow wild residuals."""

from dataclasses import dataclass

import numpy as np

from weka_impute.learners.forest_bins import Codes
from weka_impute.learners.forest_trees import Growth, Trees, grow_trees
from weka_impute.table import Floats, Ints

_GROWTH = Growth(n_trees=24, min_split=10, row_share=0.6)
_MOST_BANDS = 4
_DONORS_PER_BAND = 40
_EVIDENCE = 3  # standard errors by which the forest's correlation with the residuals' sizes must exceed 0


@dataclass(frozen=True)
class Bands:
    trees: Trees
    edges: Floats
    of_donors: Ints

    def of(self, codes: Codes) -> Ints:
        return np.searchsorted(self.edges, self.trees.predict(codes)[:, 0])


def fit_bands(codes: Codes, residuals: Floats, chances: np.ndarray, seed: int) -> Bands | None:
    """Equally full bands of expected spread, or None if the predictors say nothing about it."""
    n_bands = min(_MOST_BANDS, len(residuals) // _DONORS_PER_BAND)
    if n_bands < 2:
        return None
    sizes = np.sqrt(abs(residuals))  # the root tames outliers
    trees, votes = grow_trees(codes, sizes, 0, chances, _GROWTH, seed=seed, n_voted=len(sizes))
    expected = np.where(votes.counts > 0, votes.means[:, 0], sizes.mean())
    covariance = np.mean((expected - expected.mean()) * sizes)
    if covariance * np.sqrt(len(sizes)) <= _EVIDENCE * expected.std() * sizes.std():
        return None
    edges = np.quantile(expected, np.arange(1, n_bands) / n_bands)
    # Ties can leave a band too few donors to match among: it joins a neighbour.
    below = np.searchsorted(np.sort(expected), edges, "right")
    edges = edges[np.diff(below, append=len(sizes)) >= _DONORS_PER_BAND // 2]
    return Bands(trees, edges, np.searchsorted(edges, expected))

"""A forest that predicts one column from others."""

from dataclasses import dataclass, replace

import numpy as np

from weka_impute.learners.forest_bins import Bins, Codes
from weka_impute.learners.forest_trees import Growth, Trees, grow_trees
from weka_impute.stored import Stored
from weka_impute.table import Floats

_NOMINAL = Growth(min_split=4)
_NUMERIC = Growth(min_split=5)


@dataclass(frozen=True, eq=False)
class Forest(Stored):
    """Extremely randomised trees for a nominal or a numeric target. Predictors may have gaps.

    >>> x = np.arange(40.0)[:, None]
    >>> bins = Bins.fit(x, np.array([0]))
    >>> forest = Forest.fit(bins, bins.encode(x), (x[:, 0] > 19) * 1.0, n_labels=2)
    >>> forest.predict(np.array([[3.0], [33.0]])).argmax(axis=1).tolist()
    [0, 1]
    """

    bins: Bins
    trees: Trees
    # The trees work in float32, so they learn (target - shift) / scale.
    shift: float = 0.0
    scale: float = 1.0

    def __post_init__(self) -> None:
        if self.bins.width != self.trees.width:
            raise ValueError("the trees were not grown on these bins")

    @classmethod
    def fit(
        cls,
        bins: Bins,
        codes: Codes,
        target: Floats,
        n_labels: int,
        *,
        weights: Floats | None = None,
        n_trees: int = 100,
        seed: int = 0,
        jobs: int = 1,
        without: int | None = None,
        queries: Codes | None = None,
        row_share: float = 1.0,
    ) -> "Forest":
        """Learn from `bins.encode(cells)`, in the rows whose target is not NaN, never splitting on `without`.

        `n_labels` is 0 for numbers. With `queries`, only the branches that these rows reach are grown, so
        only they can be predicted.
        """
        shift, scale = (0.0, 1.0) if n_labels else _middle_and_reach(target)
        n_columns = max(len(bins.lanes) - (without is not None), 1)
        share = max(n_columns**-0.5, 0.3) if n_labels else 0.6
        trees, _ = grow_trees(
            codes,
            (target - shift) / scale,
            n_labels,
            bins.chances(share, without),
            replace(_NOMINAL if n_labels else _NUMERIC, n_trees=n_trees, row_share=row_share),
            seed=seed,
            weights=weights,
            queries=queries,
            jobs=jobs,
        )
        return cls(bins, trees, shift, scale)

    def predict(self, predictors: Floats, jobs: int = 1) -> Floats:
        """For each row, the labels' probabilities, or one column with the number."""
        return self.predict_binned(self.bins.encode(predictors), jobs)

    def predict_binned(self, codes: Codes, jobs: int = 1) -> Floats:
        return self.trees.predict(codes, jobs) * self.scale + self.shift


def _middle_and_reach(target: Floats) -> tuple[float, float]:
    low, high = float(np.nanmin(target)) / 2, float(np.nanmax(target)) / 2
    return low + high, (high - low) or 1.0

"""What the forests split on: rows whose gaps the mixtures have filled, as bytes."""

import numpy as np
from numpy.typing import NDArray

from weka_impute.algorithms.stacking.axes import MOST_DUMMIES, Axes
from weka_impute.learners.forest_bins import Bins, Codes, cut_points, pad_lanes
from weka_impute.learners.mixtures import Singles
from weka_impute.table import Floats, Ints, Table

_EDGES = 255
NO_SPAN = np.zeros(2, np.int64)


class Features:
    """A lane for each coordinate. A filled dummy holds a probability, so trees can tell it from a known one.

    The target's own lanes hold the mixtures' prediction of it. A column with more labels than dummies also
    gets the lanes of a plain forest, in which every label can be told apart.
    """

    def __init__(self, table: Table, axes: Axes, rows: Singles) -> None:
        self._owners = axes.owners
        self._edges = np.full((rows.shape[1], _EDGES), np.inf, np.float32)
        self._edges[axes.dummies] = (np.arange(_EDGES) + 0.5) / _EDGES - axes.shares[axes.dummies, None]
        for place in np.flatnonzero(~axes.dummies):
            points = cut_points(rows[~np.isnan(rows[:, place]), place].astype(np.float64))
            self._edges[place, : len(points)] = points
        self._many = np.flatnonzero(table.label_counts > MOST_DUMMIES + 1)
        self._bins = Bins.fit(table.cells[:, self._many], table.label_counts[self._many])
        self._n_extra = sum(lanes.shape[1] for lanes in self._bins.lanes)
        self.width = pad_lanes(rows.shape[1] + self._n_extra)

    def observed(self, cells: Floats, rows: Singles) -> Codes:
        """The codes of the observed cells; those of gaps mean nothing yet."""
        codes = np.zeros((len(rows), self.width), np.uint8)
        self._bin(rows, rows, codes, np.array([0, rows.shape[1]]))
        if self._n_extra:
            extra = self._bins.encode(cells[:, self._many])[:, : self._n_extra]
            codes[:, rows.shape[1] : rows.shape[1] + self._n_extra] = extra
        return codes

    def completed(self, observed: Codes, rows: Singles, completion: Singles, span: Ints = NO_SPAN) -> Codes:
        """The codes with the rows' gaps, and the coordinates in `span`, taken from their completion."""
        codes = observed.copy()
        self._bin(completion, rows, codes, span)
        return codes

    def chances(self, target: int) -> NDArray[np.float32]:
        """How likely a node is to try each lane, relative to a coordinate's."""
        chances, width = np.zeros(self.width, np.float32), len(self._owners)
        chances[:width] = 1
        if self._n_extra:
            without = self._many.tolist().index(target) if target in self._many else None
            chances[width : width + self._n_extra] = self._bins.chances(2, without)[: self._n_extra]
        return chances

    def _bin(self, values: Singles, rows: Singles, codes: Codes, span: Ints) -> None:
        from weka_impute.learners.mixture_kernels import to_bins

        to_bins(values, rows, self._edges, span, codes)

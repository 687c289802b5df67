"""Cells as the rows of bytes that the trees split on."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints

Codes = NDArray[np.uint8]

BLOCK = 32  # the kernel tries this many lanes at once
_DUMMIES = 8  # the commonest labels of a column get a lane each
_SHUFFLES = 6  # more labels also get lanes in random orders, in which a cut is a random subset
_STEPS = 254
_PLACES = (np.arange(_STEPS - 1) + 0.5) * (2 / (_STEPS - 1))


def pad_lanes(n_lanes: int) -> int:
    """The width of a row of codes with this many lanes."""
    return max(1, -(-n_lanes // BLOCK)) * BLOCK


def cut_points(observed: Floats) -> Floats:
    """253 ascending edges, half evenly spaced and half by rank; a value's code is the number below it.

    Even spacing makes random cuts interpolate smoothly, and ranks keep detail where outliers stretch a range.
    """
    if not len(observed):
        return np.zeros(_STEPS - 1)
    distinct, counts = np.unique(observed, return_counts=True)
    rank = (np.cumsum(counts) - counts / 2 - counts[0] / 2) / len(observed)
    halves = distinct / 2  # the full range may overflow
    if halves[0] == halves[-1]:
        return np.full(_STEPS - 1, halves[-1] * 2)
    place = rank / rank[-1] + (halves - halves[0]) / (halves[-1] - halves[0])
    return np.interp(_PLACES, place, halves) * 2


@dataclass(frozen=True, eq=False)
class Bins(Stored):
    """Gives each column one or more lanes, in which any cut is a sensible split.

    A number has one lane, or two if the column has gaps: one with gaps below every value and one with gaps
    above. A label has a 0/1 lane, and so a gap or an unknown label is the case with all of them 0.
    """

    edges: tuple[Floats | None, ...]  # per column; None if it is nominal
    lanes: tuple[Codes, ...]  # per column, the lanes' bytes for each bin or label, and last for a gap

    @classmethod
    def fit(cls, cells: Floats, label_counts: Ints) -> "Bins":
        edges, lanes = [], []
        for column, n_labels in zip(cells.T, label_counts, strict=True):
            observed = column[~np.isnan(column)]
            has_gaps = len(observed) < len(column)
            edges.append(None if n_labels else cut_points(observed))
            counts = np.bincount(observed.astype(np.intp), minlength=n_labels) if n_labels else None
            lanes.append(_number_lanes(has_gaps) if counts is None else label_lanes(counts, has_gaps))
        return cls(tuple(edges), tuple(lanes))

    @property
    def width(self) -> int:
        return pad_lanes(sum(lanes.shape[1] for lanes in self.lanes))

    def encode(self, cells: Floats) -> Codes:
        codes = np.zeros((len(cells), self.width), np.uint8)
        start = 0
        for column, edges, lanes in zip(cells.T, self.edges, self.lanes, strict=True):
            bins = column if edges is None else np.searchsorted(edges, column)
            known = (bins < len(lanes)) & ~np.isnan(column)
            codes[:, start : start + lanes.shape[1]] = lanes[np.where(known, bins, -1).astype(np.intp)]
            start += lanes.shape[1]
        return codes

    def chances(self, share: float, without: int | None = None) -> NDArray[np.float32]:
        """How likely a node is to try each lane, so that it tries about `share` of the columns.

        The column `without` is never tried: it is the target, when a whole table is binned once.
        """
        widths = np.array([lanes.shape[1] for lanes in self.lanes], dtype=np.intp)
        by_column = np.where(np.arange(len(widths)) == without, 0, share / np.sqrt(widths))
        chances = np.zeros(self.width, np.float32)
        chances[: widths.sum()] = np.repeat(by_column, widths)
        return chances


def _number_lanes(has_gaps: bool) -> Codes:
    steps = np.arange(1, _STEPS + 1)
    gap_codes = (0, 255) if has_gaps else (_STEPS // 2,)
    return np.column_stack([np.append(steps, gap) for gap in gap_codes]).astype(np.uint8)


def label_lanes(counts: Ints, has_gaps: bool) -> Codes:
    """A row of lanes for each label, given how often they occur, and a last row for a gap."""
    n_seen = np.count_nonzero(counts)
    n_dummies = 1 if n_seen <= 2 and not has_gaps else min(max(n_seen, 1), _DUMMIES)
    commonest = np.argsort(-counts, kind="stable")[:n_dummies]
    lanes = np.arange(len(counts) + 1)[:, None] == commonest
    if n_seen > _DUMMIES:
        orders = np.random.default_rng(0).integers(0, 256, (len(counts) + 1, _SHUFFLES))
        return np.hstack([lanes, orders]).astype(np.uint8)
    return lanes.astype(np.uint8)

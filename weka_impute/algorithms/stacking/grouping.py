"""Splits a wide table into groups of related columns, since a mixture's cost is cubic in its width."""

import numpy as np

from weka_impute.algorithms.stacking.axes import Axes, axis_counts
from weka_impute.table import Floats, Ints, Mask, Table

_WIDEST = 72  # coordinates in a table that is modelled whole
_GROUP = 64
_TARGETS = 36  # of a group's coordinates; the others only help to predict these
_ROWS = 3000


Split = tuple[list[int], list[int]]


def split_columns(table: Table, usable: Ints, wanted: Mask) -> list[Split]:
    """Each group's targets and helpers, among the usable columns. Every wanted one is a target once."""
    splits = _split(table.select(usable), wanted[usable]) if wanted[usable].any() else []
    return [(usable[targets].tolist(), usable[helpers].tolist()) for targets, helpers in splits]


def _split(table: Table, wanted: Mask) -> list[Split]:
    widths = axis_counts(table.label_counts)
    if widths.sum() <= _WIDEST:
        return [(np.flatnonzero(wanted).tolist(), np.flatnonzero(~wanted).tolist())]
    affinity = _affinities(table)
    waiting, groups = wanted.copy(), []
    room = widths[wanted].sum() / -(-widths[wanted].sum() // _TARGETS)
    while waiting.any():
        targets: list[int] = []
        pull = np.zeros(len(widths))
        while waiting.any() and widths[targets].sum() < room:
            targets.append(int(np.where(waiting, pull, -1).argmax()))
            waiting[targets[-1]] = False
            pull += affinity[targets[-1]]
        groups.append((sorted(targets), _helpers(affinity, targets, widths)))
    return groups


def _helpers(affinity: Floats, targets: list[int], widths: Ints) -> list[int]:
    """The other columns that are closest to some target, as many as there is room for."""
    closeness = np.square(affinity[targets]).sum(axis=0)
    closeness[targets] = -1
    closest = np.argsort(-closeness, kind="stable")[: len(widths) - len(targets)]
    return sorted(closest[np.cumsum(widths[closest]) <= _GROUP - widths[targets].sum()].tolist())


def _affinities(table: Table) -> Floats:
    """For each pair of columns, how far the largest squared correlation of their coordinates exceeds chance.

    Columns grouped for a chance likeness would show it in rows that a model left out, and so mislead it.
    """
    axes = Axes(table)
    rows = axes.encode(table.cells[:_ROWS]).astype(np.float64)
    observed = ~np.isnan(rows)
    rows = np.where(observed, rows - np.nansum(rows, axis=0) / np.maximum(observed.sum(axis=0), 1), 0)
    rows /= np.sqrt(np.square(rows).sum(axis=0)) + 1e-30
    # As float32, the last bits that BLAS varies are gone.
    squares = np.square(rows.T @ rows).astype(np.float32)
    squares = np.maximum(squares - np.float32(2 * np.log(rows.shape[1]) / len(rows)), 0)
    starts = axes.spans[:, 0]
    return np.maximum.reduceat(np.maximum.reduceat(squares, starts, axis=0), starts, axis=1)

"""Rows that have the same gaps."""

import numpy as np
from numpy.typing import NDArray

from weka_impute.table import Ints, Mask


def group_patterns(gaps: Mask) -> tuple[Ints, Mask]:
    """An order of the rows that puts equal patterns together, and the steps at which a new one starts."""
    packed = np.packbits(gaps, axis=1)
    order = np.lexsort(packed.T)
    fresh = np.ones(len(order), dtype=bool)
    fresh[1:] = (packed[order[1:]] != packed[order[:-1]]).any(axis=1)
    return order, fresh


def common_patterns(gaps: Mask) -> tuple[Mask, Ints]:
    """The different rows, the commonest first, and how often each occurs."""
    if not gaps.size:
        return gaps[:1], np.full(len(gaps[:1]), len(gaps))
    order, fresh = group_patterns(gaps)
    sizes = np.diff(np.flatnonzero(fresh), append=len(order))
    ranking = np.argsort(-sizes, kind="stable")
    return gaps[order[fresh][ranking]], sizes[ranking]


def pattern_keys(gaps: Mask) -> NDArray[np.void]:
    """Each row's pattern as one value."""
    packed = np.ascontiguousarray(np.packbits(gaps, axis=1))
    return packed.view(f"V{packed.shape[1]}")[:, 0]

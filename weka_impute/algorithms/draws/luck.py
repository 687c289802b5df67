"""The two sources of chance: a bootstrap of the donors, and numbers that belong to a row's position."""

import numpy as np

from weka_impute.table import Floats, Ints


def bootstrap(weights: Floats, rng: np.random.Generator) -> Floats:
    """Row weights under one Bayesian bootstrap (Rubin 1981). They average 1."""
    drawn = weights / weights.max() * rng.standard_exponential(len(weights))
    return drawn / drawn.mean()


def pick(weights: Floats, luck: Floats) -> Ints:
    """Indices, each as likely as its weight, for uniform numbers."""
    return np.searchsorted(np.cumsum(weights[:-1]), luck * weights.sum(), "right")


def row_luck(rng: np.random.Generator, positions: Ints, count: int) -> Floats:
    """`count` rows of uniform numbers in [0, 1), one for each position.

    Each row reads a SplitMix64 sequence (Steele, Lea and Flood 2014) at the given positions.
    """
    keys = rng.integers(2**64, size=(count, 1), dtype=np.uint64)
    state = keys + positions.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
    state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
    return (state >> 11) * 2.0**-53

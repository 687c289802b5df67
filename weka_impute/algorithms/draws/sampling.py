"""Random numbers: the Bayesian bootstrap, weighted picks, and numbers that belong to a row's position."""

from collections.abc import Callable

import numpy as np

from weka_impute.table import Floats, Ints

Uniforms = Callable[[], Floats]
"""Each call gives a new number in (0, 1) for each row being drawn, or a line of them per candidate."""

Stream = Callable[[Ints], Floats]
"""The same for any rows, which may repeat."""


def bootstrap(weights: Floats, rng: np.random.Generator) -> Floats:
    """Row weights under one Bayesian bootstrap (Rubin 1981), with the same sum."""
    drawn = weights / weights.max() * rng.standard_exponential(len(weights))
    return drawn * (weights.sum() / drawn.sum())


def pick(weights: Floats, uniforms: Floats) -> Ints:
    """Indices, each as likely as its weight."""
    return np.searchsorted(np.cumsum(weights[:-1]), uniforms * weights.sum(), "right")


def plain_stream(rng: np.random.Generator) -> Stream:
    return lambda rows: rng.random(rows.shape) + 2.0**-60


def positional_stream(rng: np.random.Generator, positions: Ints) -> Stream:
    """A row's numbers depend on its position, and not on the rows that are drawn with it.

    Each line of `rows` reads a SplitMix64 sequence (Steele, Lea and Flood 2014) at its rows' positions.
    """

    def stream(rows: Ints) -> Floats:
        keys = rng.integers(2**64, size=(*rows.shape[:-1], 1), dtype=np.uint64)
        state = keys + positions[rows].astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        state = (state ^ (state >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
        state = (state ^ (state >> 27)) * np.uint64(0x94D049BB133111EB)
        return (state >> 11) * 2.0**-53 + 2.0**-60

    return stream


class Matcher:
    """Picks, by weight, one of the donors whose scores are nearest, or tie with the last of these."""

    def __init__(self, scores: Floats, weights: Floats, n_nearest: int) -> None:
        self._order = np.argsort(scores)
        self._width = min(n_nearest, len(scores))
        # Scores are of the order of 1, and the noise of arithmetic must not break their ties.
        self._ranked = scores[self._order].round(6)
        self._middles = (self._ranked[: -self._width] + self._ranked[self._width :]) / 2
        self._mass = np.concatenate([[0], np.cumsum(weights[self._order])])
        fresh = np.concatenate([[True], self._ranked[1:] != self._ranked[:-1], [True]])
        self._runs, self._run_starts = np.cumsum(fresh) - 1, np.flatnonzero(fresh)

    def __call__(self, scores: Floats, uniforms: Floats) -> Ints:
        first = np.searchsorted(self._middles, scores.round(6))
        low = self._run_starts[self._runs[first]]
        high = self._run_starts[self._runs[first + self._width - 1] + 1]
        aims = self._mass[low] + uniforms * (self._mass[high] - self._mass[low])
        return self._order[np.minimum(np.searchsorted(self._mass, aims, "right"), high) - 1]


class LeafMates:
    """Picks, by weight, one of the donors in a leaf. `leaves` has a line for each tree."""

    def __init__(self, leaves: Ints, weights: Floats) -> None:
        from weka_impute.algorithms.draws.donor_kernels import sort_by_leaf

        starts = np.append(np.bincount(leaves.ravel()).cumsum(), leaves.size)
        self._lists = starts, np.empty(leaves.size, np.intp), np.empty(leaves.size)
        sort_by_leaf(leaves, weights, *self._lists)

    def __call__(self, leaves: Ints, uniforms: Floats) -> Ints:
        from weka_impute.algorithms.draws.donor_kernels import pick_in_leaves

        picked = np.empty(uniforms.size, np.intp)
        pick_in_leaves(*self._lists, np.resize(leaves, uniforms.size), uniforms.ravel(), picked)
        return picked.reshape(uniforms.shape)

"""Bagged mixtures of multivariate t distributions, fitted by EM to rows with gaps."""

from dataclasses import dataclass
from functools import cached_property
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.learners.forest_bins import BLOCK
from weka_impute.stored import Stored
from weka_impute.table import Floats, Ints, Mask

Singles = NDArray[np.float32]
Bank = tuple[Singles, Singles, Singles]

# The share of the moments that is kept from one batch of rows to the next, at first and in the last rounds.
_MEMORY, _LAST_MEMORY = 0.3, 0.8
# For a number and for a dummy: the rows' worth of noise in every component, and the least variance.
_NOISE = (0.03, 0.3)
_FLOOR = (1e-4, 0.02)


@dataclass(frozen=True)
class Recipe:
    """How mixtures are fitted. The numbers of components and folds are powers of 2."""

    n_components: int
    n_folds: int  # each mixture leaves out one fold: row i is in fold i % n_folds
    n_banks: int  # a bank holds 32 components; there must be at least as many mixtures as folds
    # A component's covariance is shrunk to its mixture's average by so many rows per coordinate,
    pooling: float
    # and gets so many of noise, in proportion to what the other coordinates leave unexplained.
    ridge: float
    rounds: int = 15
    batch: int = 1024  # rows per round


@dataclass(frozen=True, eq=False)
class Mixtures(Stored):
    """Banks of mixtures, stacked along the first axis; `mixture_kernels` describes a bank."""

    n_components: int
    n_folds: int
    means: Singles
    precisions: Singles
    offsets: Singles

    def __post_init__(self) -> None:
        n_banks, width = self.means.shape[:2]
        shapes = (self.means.shape[2:], self.precisions.shape, self.offsets.shape)
        if (
            shapes != ((BLOCK,), (n_banks, width, width, BLOCK), (n_banks, 1, BLOCK))
            or self.n_components not in (1, 2, 4, 8, 16, 32)
            or not 1 < self.n_folds <= n_banks * BLOCK // self.n_components
        ):
            raise ValueError("the mixtures' arrays do not fit together")

    @classmethod
    def of(cls, recipe: Recipe, banks: list[Bank]) -> "Mixtures":
        return cls(recipe.n_components, recipe.n_folds, *map(np.array, zip(*banks, strict=True)))

    @cached_property
    def _banks(self) -> list[Bank]:
        stacks = []
        for stored in (self.means, self.precisions, self.offsets):
            stacks.append(_aligned(*stored.shape[:-1]))
            stacks[-1][:] = stored
        return list(zip(*stacks, strict=True))

    def complete(self, rows: Singles) -> Singles:
        """The conditional means in the gaps of new rows, averaged over the mixtures; 0 elsewhere."""
        n_mixtures = len(self.means) * BLOCK // self.n_components
        voters = np.full((len(self.means), 1, BLOCK), 1 / n_mixtures, np.float32)
        return self._complete(rows, voters, np.zeros((1, 2), np.int64), None)[0]

    def cross_complete(self, rows: Singles, first: int, spans: Ints, further: Mask | None = None) -> Singles:
        """For each span of coordinates, the same with that span hidden, for training rows from `first` on.

        A row is completed by the mixtures that did not see it, so nothing of the span leaks into the result.
        Rows in which the span is a gap are left at 0. `further[span, row]` marks more to hide.
        """
        banks = range(len(self.means))
        unseen = np.array([~_members(bank, self.n_components, self.n_folds) for bank in banks])
        voters = unseen * self.n_components / unseen.sum(axis=(0, 2), keepdims=True)
        return self._complete(rows, np.roll(voters, -first, axis=1).astype(np.float32), spans, further)

    def _complete(self, rows: Singles, voters: Singles, spans: Ints, further: Mask | None) -> Singles:
        from weka_impute.learners import mixture_kernels

        width = self.means.shape[1]
        if rows.shape[1] != width:
            raise ValueError(f"the mixtures have {width} coordinates, not {rows.shape[1]}")
        out, work = np.zeros((len(spans), *rows.shape), np.float32), _workspace(width)
        hidden = (spans, np.zeros((0, 0, 0), bool) if further is None else further.reshape(out.shape))
        for bank, weights in zip(self._banks, voters, strict=True):
            mixture_kernels.complete(bank, BLOCK // self.n_components, rows, weights, hidden, work, out)
        return out


def fit_bank(rows: Singles, weights: Floats, dummies: Mask, recipe: Recipe, number: int, seed: int) -> Bank:
    """Fit the bank with this number to scaled rows in random order, by stepwise EM from random rows."""
    from weka_impute.learners import mixture_kernels

    width, n_mixtures = rows.shape[1], BLOCK // recipe.n_components
    members = _members(number, recipe.n_components, recipe.n_folds)
    bank = _start(rows, dummies, members, np.random.default_rng([seed, recipe.n_components, number]))
    sums, work = (_aligned(2), _aligned(width), _aligned(width, width)), _workspace(width)
    noise, floor = (np.array(pair, np.float32)[dummies.astype(np.intp)] for pair in (_NOISE, _FLOOR))
    prior = (np.float32(recipe.pooling * width + 2), np.float32(recipe.ridge * width), noise, floor)
    lanes, singles = members.astype(np.float32), weights.astype(np.float32)
    for batch, memory in _schedule(len(rows), recipe):
        for moments in sums:
            moments *= memory
        mixture_kernels.expect(bank, n_mixtures, rows[batch], singles[batch], lanes, sums, work)
        mixture_kernels.maximise(bank, n_mixtures, sums, prior, work)
    return bank


def _schedule(n_rows: int, recipe: Recipe) -> list[tuple[slice, float]]:
    """Each round's rows, and the share of earlier moments that it keeps."""
    n_batches = max(1, round(n_rows / recipe.batch))
    length = -(-n_rows // (n_batches * recipe.n_folds)) * recipe.n_folds  # every batch starts in fold 0
    averaged = min(n_batches - 1, recipe.rounds // 3)
    memories = [_MEMORY * (n_batches > 1)] * (recipe.rounds - averaged) + [_LAST_MEMORY] * averaged
    starts = (done % n_batches * length for done in range(recipe.rounds))
    return [(slice(start, start + length), memory) for start, memory in zip(starts, memories, strict=True)]


def _members(number: int, n_components: int, n_folds: int) -> Mask:
    """For each fold, the lanes of a bank that learn from it."""
    n_mixtures = BLOCK // n_components
    return (np.arange(BLOCK) % n_mixtures + number * n_mixtures) % n_folds != np.arange(n_folds)[:, None]


def _start(rows: Singles, dummies: Mask, members: Mask, random: np.random.Generator) -> Bank:
    """Round components on random rows, so that the first round is one of soft k-means."""
    width = rows.shape[1]
    picks = random.integers(len(rows), size=BLOCK)
    picks = (picks + ~members[picks % len(members), np.arange(BLOCK)]) % len(rows)
    means, precision = _aligned(width), _aligned(width, width)
    means[:] = np.where(np.isnan(rows[picks]), 0, rows[picks]).T
    precision[np.arange(width), np.arange(width)] = np.where(dummies, 4, 1)[:, None]
    return means, precision, _aligned(1)


def _workspace(width: int) -> tuple[Any, ...]:
    from weka_impute.learners.mixture_kernels import N_VECTORS

    return (
        np.zeros(width, np.uint32),
        _aligned(width, width),
        _aligned(N_VECTORS, width),
        _aligned(width, width),
    )


def _aligned(*shape: int) -> Singles:
    """Zero vectors that do not straddle cache lines."""
    size = prod(shape) * BLOCK
    buffer = np.zeros(size + 16, np.float32)
    skip = -buffer.__array_interface__["data"][0] % 64 // 4
    return buffer[skip : skip + size].reshape(*shape, BLOCK)

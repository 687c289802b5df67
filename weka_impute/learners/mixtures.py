"""Bagged mixtures of multivariate t distributions, fitted by EM to rows with gaps."""

from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.learners.forest_bins import BLOCK
from weka_impute.table import Floats, Ints, Mask

Singles = NDArray[np.float32]
Bank = tuple[Singles, Singles, Singles]

# The share of the moments that is kept from one batch of rows to the next, at first and in the last rounds.
_MEMORY, _LAST_MEMORY = 0.3, 0.8
# For a number and for a dummy: the rows' worth of noise in every component, and the least variance.
_NOISE = (0.03, 0.3)
_FLOOR = (1e-4, 0.02)


@dataclass(frozen=True)
class MixtureSettings:
    """How mixtures are fitted. The numbers of components and folds are powers of 2."""

    n_components: int
    n_folds: int  # each mixture leaves out one fold: unit u is in fold u % n_folds
    n_banks: int  # a bank holds 32 components; there must be at least as many mixtures as folds
    # A component's covariance is shrunk to its mixture's average by so many rows per coordinate,
    pooling: float
    # and gets so many of noise, in proportion to what the other coordinates leave unexplained.
    ridge: float
    rounds: int = 15
    batch: int = 1024  # rows per round


@dataclass(frozen=True, eq=False)
class Mixtures:
    """Banks of mixtures; `mixture_kernels` describes a bank."""

    settings: MixtureSettings
    banks: list[Bank]

    def complete(self, rows: Singles) -> Singles:
        """The conditional means in the gaps of new rows, averaged over the mixtures; 0 elsewhere."""
        n_mixtures = len(self.banks) * BLOCK // self.settings.n_components
        voters = np.full((len(self.banks), 1, BLOCK), 1 / n_mixtures, np.float32)
        return self._complete(rows, voters, np.zeros(len(rows), np.int64), np.zeros((1, 2), np.int64), None)[
            0
        ]

    def cross_complete(self, rows: Singles, units: Ints, spans: Ints, further: Mask | None = None) -> Singles:
        """For each span of coordinates, the same with that span hidden, for training rows of these units.

        A row is completed by the mixtures that did not see it, so nothing of the span leaks into the result.
        Rows in which the span is a gap are left at 0. `further[span, row]` marks more to hide.
        """
        unseen = np.array([~_members(bank, self.settings) for bank in range(len(self.banks))])
        voters = unseen * self.settings.n_components / unseen.sum(axis=(0, 2), keepdims=True)
        return self._complete(rows, voters.astype(np.float32), units % self.settings.n_folds, spans, further)

    def _complete(
        self, rows: Singles, voters: Singles, folds: Ints, spans: Ints, further: Mask | None
    ) -> Singles:
        from weka_impute.learners import mixture_kernels

        out, work = np.zeros((len(spans), *rows.shape), np.float32), _workspace(rows.shape[1])
        hidden = (spans, np.zeros((0, 0, 0), bool) if further is None else further.reshape(out.shape))
        n_mixtures = BLOCK // self.settings.n_components
        for bank, weights in zip(self.banks, voters, strict=True):
            mixture_kernels.complete(bank, n_mixtures, rows, (weights, folds), hidden, work, out)
        return out


def fit_bank(
    rows: Singles,
    weights: Floats,
    units: Ints,
    dummies: Mask,
    settings: MixtureSettings,
    number: int,
    seed: int,
) -> Bank:
    """Fit the bank with this number to scaled rows in random order, by stepwise EM from random rows.

    Rows of one unit are left out together.
    """
    from weka_impute.learners import mixture_kernels

    width, n_mixtures = rows.shape[1], BLOCK // settings.n_components
    members, folds = _members(number, settings), units % settings.n_folds
    random = np.random.default_rng([seed, settings.n_components, number])
    bank = _start(rows, folds, dummies, members, random)
    sums, work = (_aligned(2), _aligned(width), _aligned(width, width)), _workspace(width)
    noise, floor = (np.array(pair, np.float32)[dummies.astype(np.intp)] for pair in (_NOISE, _FLOOR))
    prior = (np.float32(settings.pooling * width + 2), np.float32(settings.ridge * width), noise, floor)
    lanes, singles = members.astype(np.float32), weights.astype(np.float32)
    for batch, memory in _schedule(len(rows), settings):
        for moments in sums:
            moments *= memory
        mixture_kernels.expect(
            bank, n_mixtures, (rows[batch], singles[batch], folds[batch]), lanes, sums, work
        )
        mixture_kernels.maximise(bank, n_mixtures, sums, prior, work)
    return bank


def _schedule(n_rows: int, settings: MixtureSettings) -> list[tuple[slice, float]]:
    """Each round's rows, and the share of earlier moments that it keeps."""
    n_batches = max(1, round(n_rows / settings.batch))
    length = -(-n_rows // n_batches)
    averaged = min(n_batches - 1, settings.rounds // 3)
    memories = [_MEMORY * (n_batches > 1)] * (settings.rounds - averaged) + [_LAST_MEMORY] * averaged
    starts = (done % n_batches * length for done in range(settings.rounds))
    return [(slice(start, start + length), memory) for start, memory in zip(starts, memories, strict=True)]


def _members(number: int, settings: MixtureSettings) -> Mask:
    """For each fold, the lanes of a bank that learn from it.

    A bank leaves out as few different folds as can be, since it is spared the rows that no lane needs.
    """
    n_mixtures, n_folds = BLOCK // settings.n_components, settings.n_folds
    mixtures = np.arange(BLOCK) % n_mixtures + number * n_mixtures
    return mixtures * n_folds // (n_mixtures * settings.n_banks) != np.arange(n_folds)[:, None]


def _start(rows: Singles, folds: Ints, dummies: Mask, members: Mask, random: np.random.Generator) -> Bank:
    """Round components on random rows, so that the first round is one of soft k-means."""
    width = rows.shape[1]
    tries, lanes = random.integers(len(rows), size=(8, BLOCK)), np.arange(BLOCK)
    picks = tries[members[folds[tries], lanes].argmax(axis=0), lanes]  # a row that the lane learns from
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

"""Terms with their standardised values, or logarithms, among which a formula is a linear regression."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.rules.search.term import Term
from weka_impute.table import Floats, Ints

_ALL_CANDIDATES = 48  # of more terms than this, each is tried with its neighbours and its likeliest partners
_NEIGHBOURS, _PARTNERS, _SCREENED_ROWS = 4, 10, 512


class Proposal(NamedTuple):
    terms: tuple[Term, ...]  # the first is the sum, or the product, of the others
    coefficients: Floats  # of the others; exponents in a product
    is_product: bool

    @property
    def columns(self) -> set[int]:
        return {column.at for term in self.terms for column in term.columns}


class Selection(NamedTuple):
    proposals: list[Proposal]
    picks: Ints  # for each target the terms that explain it best, in order, padded with -1
    bends: Floats  # and the share of what they leave that is curvature, if they leave little


class Space(NamedTuple):
    terms: Sequence[Term]
    is_product: bool
    values: Floats
    scales: Floats
    noise: Floats  # the variance of the rounding

    @classmethod
    def of(cls, terms: Sequence[Term], is_product: bool, values: Floats, errors: Floats) -> "Space":
        """`errors`, the most that rounding may have changed each value, need cover only the first rows."""
        if is_product:
            errors, values = errors / values[:, : errors.shape[1]], np.log(np.abs(values))
        seen = np.isfinite(values)
        counts = seen.sum(axis=1).clip(1)
        centred = np.where(seen, values, 0)
        centred -= (centred.sum(axis=1) / counts)[:, None]
        centred *= seen
        scales = np.sqrt(np.einsum("ij,ij->i", centred, centred) / counts)
        first = seen[:, : errors.shape[1]]
        noise = np.where(first, errors**2, 0).sum(axis=1) / (3 * first.sum(axis=1).clip(1) * scales**2)
        return cls(terms, is_product, np.where(seen, centred / scales[:, None], np.nan), scales, noise)

    def take(self, positions: Sequence[int] | Ints) -> "Space":
        at = np.array(positions, dtype=np.intp)
        terms = [self.terms[position] for position in at]
        return Space(terms, self.is_product, self.values[at], self.scales[at], self.noise[at])

    def joined(self, other: "Space") -> "Space":
        """Over the rows that both have."""
        values = np.concatenate([self.values[:, : other.values.shape[1]], other.values])
        scales, noise = np.append(self.scales, other.scales), np.append(self.noise, other.noise)
        return Space([*self.terms, *other.terms], self.is_product, values, scales, noise)

    def select(self, targets: Ints, candidates: Ints, steps: int, runs: bool = False) -> Selection:
        from weka_impute.algorithms.rules.search.selection_kernels import select

        candidates = np.ascontiguousarray(np.where(candidates == targets[:, None], -1, candidates))
        found, coefficients, picks, bends = select(self.values, self.noise, targets, candidates, steps, runs)
        proposals = []
        for position, way in np.argwhere(found[:, :, 0] >= 0):
            target, used = targets[position], found[position, way] >= 0
            others = found[position, way, used]
            slopes = coefficients[position, way, used] * self.scales[target] / self.scales[others]
            proposals.append(
                Proposal(tuple(self.terms[at] for at in (target, *others)), slopes, self.is_product)
            )
        return Selection(proposals, picks, bends)

    def candidates(self) -> Ints:
        """For each term: all; or its neighbours, its partners, and those of what the closest leaves."""
        count = len(self.terms)
        if count <= _ALL_CANDIDATES:
            return np.tile(np.arange(count), (count, 1))
        part = self.values[:, :_SCREENED_ROWS].astype(np.float32)
        zeroed, weights = np.nan_to_num(part), np.isfinite(part).astype(np.float32)
        squares, products = zeroed**2 @ weights.T + 1e-6, zeroed @ zeroed.T
        # A correlation over a handful of rows means little.
        strengths = products**2 / (squares * squares.T) * (1 - 4 / (weights @ weights.T).clip(4))
        np.fill_diagonal(strengths, 0)
        every, closest = np.arange(count), strengths.argmax(axis=1)
        left = part - (products[every, closest] / squares[closest, every])[:, None] * part[closest]
        left -= (np.nansum(left, axis=1) / np.isfinite(left).sum(axis=1).clip(1))[:, None]
        further = (np.nan_to_num(left) @ zeroed.T) ** 2 / squares.diagonal()
        partners = [
            np.argpartition(-scores, _PARTNERS, axis=1)[:, :_PARTNERS] for scores in (strengths, further)
        ]
        around = (every[:, None] + np.arange(-_NEIGHBOURS, _NEIGHBOURS + 1)) % count
        candidates = np.sort(np.hstack([around, *partners]), axis=1)
        candidates[:, 1:][candidates[:, 1:] == candidates[:, :-1]] = -1
        return candidates

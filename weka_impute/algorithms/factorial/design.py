"""Which combination of a designed experiment a row is, and what its responses are there.

A row that lacks a factor must be one of the combinations that other rows have left free, and its responses
tell these apart. Belief propagation shares the free places out among all such rows, and an analysis of
variance with shrunken effects gives each combination's responses. Each improves the other in turn.
"""

from itertools import combinations

import numpy as np

from weka_impute.algorithms.factorial.finding import Grid
from weka_impute.learners.repeats import row_hashes
from weka_impute.table import Floats, Ints, Mask

_FOLDS, _ROUNDS, _SWEEPS, _MESSAGES = 8, 5, 2, 12
_MOST_FOR_TRIPLES = 5  # factors
_DEGREES = 6.0  # of freedom of the residuals
_LEAST_NOISE = 1e-3  # of a response's variance
_SLACK = 0.02
_STRAY = 1e-3  # places that a full combination still has, since a row may be mislabelled


class Design:
    """Learns from rows in random order. `responses` are their other columns, as coordinates."""

    def __init__(self, grid: Grid, cells: Floats, responses: Floats) -> None:
        self.grid = grid
        rows, choices = grid.choices(cells)
        self._pairs, self._folds = rows * grid.size + choices, np.arange(len(cells)) % _FOLDS
        hashes = row_hashes(cells)
        self._by_hash = np.argsort(hashes, kind="stable")
        self._hashes = hashes[self._by_hash]
        self._is_placed = np.bincount(rows)[rows] == 1
        taken = np.bincount(choices[self._is_placed], minlength=grid.size)
        self._free = np.maximum(grid.replicates - taken, _STRAY)
        self._claims, self._demand = np.zeros(len(rows)), np.ones(grid.size)

        self._effects, likelihoods = _Effects(grid, responses), np.ones(len(rows))
        for _ in range(_ROUNDS):
            self._share_out(rows, choices, likelihoods)
            chances = _shares(rows, likelihoods * self._room(rows, choices))
            self._effects.improve(responses[rows], choices, self._folds[rows], chances)
            likelihoods = self._effects.likelihoods(responses, rows, choices, self._folds[rows])
        self._share_out(rows, choices, likelihoods)

    def recognise(self, cells: Floats) -> Ints:
        """Each row's number among those that were learnt from, or -1."""
        hashes = row_hashes(cells)
        places = np.searchsorted(self._hashes[:-1], hashes)
        return np.where(self._hashes[places] == hashes, self._by_hash[places], -1)

    def place(
        self, cells: Floats, responses: Floats, numbers: Ints, is_inside: Mask
    ) -> tuple[Ints, Ints, Floats, Floats]:
        """The rows' choices, with the probability and the expected responses of each.

        A row with a number is treated as if that training row had not been seen. One that is not inside
        the design may be any combination.
        """
        rows, choices = self.grid.choices(cells)
        numbers = numbers[rows]
        folds = np.where(numbers < 0, _FOLDS, self._folds[numbers])
        weights = self._effects.likelihoods(responses, rows, choices, folds)
        weights *= np.where(is_inside[rows], self._room(numbers, choices), 1)
        return rows, choices, _shares(rows, weights), self._effects.means[choices, folds]

    def _room(self, numbers: Ints, choices: Ints) -> Floats:
        """The places that the other training rows leave to these, over how much they want them."""
        pairs = numbers * self.grid.size + choices
        at = np.searchsorted(self._pairs[:-1], pairs)
        is_own = self._pairs[at] == pairs
        demand = self._demand[choices]
        others = np.maximum(demand - is_own * self._claims[at], 1e-9 * demand)
        return np.asarray((self._free[choices] + (is_own & self._is_placed[at])) / others)

    def _share_out(self, rows: Ints, choices: Ints, likelihoods: Floats) -> None:
        """A row claims a place as far as it has no other, and has it as far as no other row claims it."""
        spare = self.grid.replicates * self.grid.size - len(self._folds)
        spare, is_open = max(spare, _SLACK * self._free.sum()), ~self._is_placed
        rows, choices, likelihoods = rows[is_open], choices[is_open], likelihoods[is_open]
        free, claims, demand = self._free[choices], self._claims[is_open], self._demand
        for _ in range(_MESSAGES):
            offers = likelihoods / np.maximum(demand[choices] - claims, 1e-9 * demand[choices])
            totals = np.bincount(rows, offers * free)[rows]
            claims = likelihoods / np.maximum(totals - offers * np.minimum(free, 1), 1e-6 * totals)
            # The places that stay empty claim all alike.
            demand = np.bincount(choices, claims, self.grid.size) + spare / (self._free / demand).sum()
        self._claims[is_open], self._demand = claims, demand


class _Effects:
    """Main effects and interactions, by combination, fold and response. A last fold leaves out no row."""

    def __init__(self, grid: Grid, responses: Floats) -> None:
        self._shape = (*grid.shape, _FOLDS + 1, responses.shape[1])
        self._variances = np.nanvar(responses, axis=0) + 1e-12
        self._noise, self._temper = self._variances / 2, 1.0
        self.means = np.tile(np.nanmean(responses, axis=0), (grid.size, _FOLDS + 1, 1))
        axes = range(len(grid.shape))
        orders = range(min(len(axes) + (grid.replicates > 1), 4 if len(axes) <= _MOST_FOR_TRIPLES else 3))
        # A term is known by the factors that it sums over, and has its effects and their variance.
        self._terms = {
            tuple(axis for axis in axes if axis not in term): (0.0, self._variances / 8 ** (order - 1))
            for order in orders
            for term in combinations(axes, order)
        }

    def improve(self, responses: Floats, choices: Ints, folds: Ints, chances: Floats) -> None:
        """Some sweeps of backfitting, with MacKay's (1992) update of each term's variance."""
        # Rows whose place is in doubt would blur the effects.
        weights, values = np.square(chances)[:, None] * ~np.isnan(responses), np.nan_to_num(responses)
        counts, sums = (self._without_folds(part, choices, folds) for part in (weights, weights * values))
        means = self.means.reshape(self._shape)
        for _ in range(_SWEEPS):
            for others, (old, variance) in self._terms.items():
                count, rest = (part.sum(others, keepdims=True) for part in (counts, sums - counts * means))
                strength = count + self._noise / variance
                new = (rest + count * old) / strength
                means += new - old
                places = tuple(range(new.ndim - 1))
                squares, decided = np.square(new).sum(places), (count / strength).sum(places)
                self._terms[others] = new, (squares + variance) / (decided + 1) + 1e-9 * self._variances
        residuals = (values - self.means[choices, folds]) * np.sqrt(weights)
        products = np.einsum("ra,rb->ab", residuals, residuals)
        self._noise = (products.diagonal() + self._noise) / (weights.sum(axis=0) + 1)
        self._noise = np.maximum(self._noise, _LEAST_NOISE * self._variances)
        # Responses whose residuals go together are fewer witnesses than they seem.
        sizes = products.diagonal() + 1e-30
        self._temper = 1 / np.maximum((np.square(products) / np.outer(sizes, sizes)).sum(axis=1), 1)

    def likelihoods(self, responses: Floats, rows: Ints, choices: Ints, folds: Ints) -> Floats:
        """Of the rows' responses under each choice, relative to the row's best."""
        squares = np.square(responses[rows] - self.means[choices, folds]) / self._noise
        losses = np.nansum(np.log1p(squares / _DEGREES) * self._temper, axis=1) * (_DEGREES + 1) / 2
        least = np.minimum.reduceat(losses, np.flatnonzero(np.diff(rows, prepend=-1)))
        return np.exp(np.maximum(least[rows] - losses, -30))

    def _without_folds(self, values: Floats, choices: Ints, folds: Ints) -> Floats:
        sums = np.zeros(self.means.shape)
        np.add.at(sums, (choices, folds), values)
        return np.asarray(sums.sum(axis=1, keepdims=True) - sums).reshape(self._shape)


def _shares(rows: Ints, weights: Floats) -> Floats:
    return weights / np.bincount(rows, weights)[rows]

"""A linear model of every column of a wide matrix, in time and memory that grow in line with its width.

A column is regressed on the principal components of other columns, and what is left on its partners: the few
columns whose residuals go with its own. The columns are dealt into folds, and a fold's components come from
the other folds, so that no cell helps to predict itself.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from weka_impute.learners.mixtures import Singles
from weka_impute.learners.rowwise import row_blocks
from weka_impute.table import Floats, Ints, Mask

_FOLDS, _COMPONENTS, _PARTNERS = 4, 40, 8
_FARTHEST = 8  # standard deviations, beyond which a predictor says no more
_PAIRED_ROWS, _PAIRED_COLUMNS = 1000, 25_000  # partners are sought in so many rows, and adjacent columns
_PRIOR_COLUMNS = 300
_CHUNK = 2**22  # numbers in a temporary array
_MOST_LEVERAGE = 0.999


class _Training(NamedTuple):
    values: Singles  # standardised, with 0 in the gaps
    inputs: Singles  # the same as predictors
    gaps: Mask
    owners: Ints
    weights: Singles


class Factors:
    """Coordinates with the same `owners` are of one column, and never predict each other.

    `left_out` predicts each training cell without its row.
    `local_gains` is the share of each coordinate's variance that only its partners explain.
    """

    def __init__(self, rows: Singles, owners: Ints, weights: Floats, seed: int) -> None:
        self._mean, self._scale = np.nanmean(rows, axis=0), np.sqrt(np.nanvar(rows, axis=0) + 0.01)
        random, gaps, values = np.random.default_rng(seed), np.isnan(rows), self._standard(rows)
        inputs = values.clip(-_FARTHEST, _FARTHEST)
        training = _Training(values, inputs, gaps, owners, weights.astype(np.float32))
        folds = _deal(gaps[:, np.flatnonzero(np.diff(owners, prepend=-1))], random)[owners]
        self.left_out, self.local_gains = np.empty_like(values), np.zeros(len(owners))
        self._folds = []
        for own in (np.flatnonzero(folds == number) for number in np.unique(folds)):
            fold, self.left_out[:, own], self.local_gains[own] = _Fold.fit(training, own, random)
            self._folds.append(fold)
        self.left_out = self.left_out * self._scale + self._mean

    def predict(self, rows: Singles) -> Singles:
        """Every cell from the rest of its row, to the same bits in any batch."""
        gaps, inputs = np.isnan(rows), self._standard(rows).clip(-_FARTHEST, _FARTHEST)
        found = np.empty_like(inputs)
        for fold in self._folds:
            found[:, fold.columns] = fold.predict(inputs, gaps)
        return found * self._scale + self._mean

    def _standard(self, rows: Singles) -> Singles:
        return np.nan_to_num(np.ascontiguousarray((rows - self._mean) / self._scale), copy=False)


class _Fold(NamedTuple):
    columns: Ints
    components: "_Components"
    slopes: Singles  # by score and column of the fold
    helpers: Ints  # the columns that are partners
    helper_slopes: Singles  # by score and helper
    partners: Ints  # among the helpers, by column of the fold
    signs: Singles  # of their correlations; 0 where a column has no further partner
    corrections: Singles  # by column of the fold, the slopes of its `_terms`

    @classmethod
    def fit(
        cls, training: _Training, own: Ints, random: np.random.Generator
    ) -> tuple["_Fold", Singles, Floats]:
        """With its columns' `left_out` and `local_gains`."""
        values, inputs, gaps, owners, weights = training
        # The rows lose the cells that go missing along with this fold's, as have the rows to be filled.
        lacking = gaps[:, own].sum(axis=1)
        donors = random.choice(len(gaps), len(gaps), p=lacking / lacking.sum()) if lacking.any() else None
        hidden = gaps if donors is None else gaps | gaps[donors]
        components = _Components.fit(inputs * ~hidden, np.setdiff1d(np.arange(len(owners)), own), random)
        scores = components.scores(inputs, hidden)
        truth, counted = values[:, own], ~gaps[:, own] * weights[:, None]
        some = slice(None, None, len(own) // _PRIOR_COLUMNS + 1)
        prior = _prior_variances(scores, truth[:, some], counted[:, some])
        slopes, left_out = _regress(scores, truth, counted, prior)

        all_slopes, residuals = _residuals(scores, inputs, gaps, prior)
        partners, signs = _find_partners(residuals, gaps, owners, own)
        corrections, gains = np.zeros((len(own), _PARTNERS + 2), np.float32), np.zeros(len(own))
        paired = np.flatnonzero(signs.any(axis=1))
        for part in (paired[rows] for rows in row_blocks(len(paired), _CHUNK // (_PARTNERS * len(gaps)) + 1)):
            terms = _terms(left_out[:, part], inputs, residuals, partners[part], signs[part])
            rest, shares = (truth[:, part] - left_out[:, part]).T, counted[:, part].T
            corrections[part], found = _regress_each(
                np.stack([term.T for term in terms], axis=1), rest, shares
            )
            left_out[:, part] += found.T
            gains[part] = (shares * (rest**2 - (rest - found) ** 2)).sum(axis=1) / shares.sum(axis=1)
        helpers, places = np.unique(partners, return_inverse=True)
        helper_slopes = np.ascontiguousarray(all_slopes[:, helpers])
        return (
            cls(own, components, slopes, helpers, helper_slopes, places, signs, corrections),
            left_out,
            gains,
        )

    def predict(self, inputs: Singles, gaps: Mask) -> Singles:
        scores = self.components.scores(inputs, gaps)[:, None]  # so that each row is a product of its own
        found, helping = (scores @ self.slopes)[:, 0], inputs.take(self.helpers, axis=1)
        residuals = (helping - (scores @ self.helper_slopes)[:, 0]) * ~gaps.take(self.helpers, axis=1)
        terms = _terms(found, helping, residuals, self.partners, self.signs)
        return found + sum(map(np.multiply, terms, self.corrections.T))


def _terms(
    found: Singles, inputs: Singles, residuals: Singles, partners: Ints, signs: Singles
) -> Iterator[Singles]:
    """What corrects the predictions `found`. The last two let a close partner take their place."""
    pairs = list(zip(partners.T, signs.T, strict=True))
    yield from (residuals.take(at, axis=1) * sign for at, sign in pairs)
    yield np.asarray(sum(inputs.take(at, axis=1) * sign for at, sign in pairs))
    yield found


class _Components(NamedTuple):
    """Probabilistic principal components (Tipping and Bishop 1999) of some columns."""

    columns: Ints
    loadings: Singles  # by column and component
    precision: Floats  # of the scores of a complete row

    @classmethod
    def fit(cls, values: Singles, columns: Ints, random: np.random.Generator) -> "_Components":
        """By subspace iteration, with the gaps at the mean."""
        values, count = values.take(columns, axis=1), min(_COMPONENTS, len(values) // 3, len(columns) // 3)
        basis = random.standard_normal((len(values), count), np.float32)
        for _ in range(4):
            basis = np.linalg.qr(values @ (values.T @ basis))[0]
        loadings = values.T @ basis / np.float32(len(values) ** 0.5)
        variances, turn = np.linalg.eigh(loadings.T.astype(np.float64) @ loadings)
        noise = (np.vdot(values, values) / len(values) - variances.sum()) / max(len(columns), 1)
        return cls(
            columns, (loadings @ turn).astype(np.float32), np.diag(1.001 * variances + max(noise, 0.02))
        )

    def scores(self, values: Singles, gaps: Mask) -> Singles:
        """Each row's posterior mean, and a 1. Row by row, since BLAS adds in another order for more rows."""
        scores = np.ones((len(values), len(self.precision) + 1), np.float32)
        for score, row, lacking in zip(scores, values, gaps, strict=True):
            row, lost = row[self.columns], np.flatnonzero(lacking[self.columns])
            row[lost], absent = 0, self.loadings[lost]
            score[:-1] = np.linalg.solve(self.precision - absent.T @ absent, row @ self.loadings)
        return scores


def _deal(gaps: Mask, random: np.random.Generator) -> Ints:
    """A fold for each column, by k-means of their gaps, so that those which go missing together share one."""
    marks = gaps - gaps.mean(axis=0, dtype=np.float32)
    chance = 1e-3 * random.random((_FOLDS, gaps.shape[1]))  # for the columns that their gaps do not place
    folds = chance.argmax(axis=0)
    for _ in range(3):
        centres = marks @ (folds[:, None] == np.arange(_FOLDS)).astype(np.float32)
        folds = ((centres / (np.linalg.norm(centres, axis=0) + 1e-9)).T @ marks + chance).argmax(axis=0)
    return folds


class _Ridges:
    """The normal equations of several columns on the same scores, each over its own rows."""

    def __init__(self, scores: Singles, pairs: Singles, values: Singles, weights: Singles) -> None:
        self._grams = (weights.T @ pairs).reshape(-1, scores.shape[1], scores.shape[1]).astype(np.float64)
        self._moments, self._counts = (values * weights).T @ scores, weights.sum(axis=0)
        self._totals = np.einsum("rc,rc,rc->c", values, values, weights) + 1e-6
        self._noise = 0.5 * self._totals / self._counts

    def solve(self, prior: Floats) -> tuple[Floats, Floats, Floats]:
        """The slopes, the inverse matrices, and how far the rows decide each slope. It updates the noise."""
        ridges = self._noise[:, None] / prior + 1e-2
        inverses = np.linalg.inv(self._grams + ridges[:, None] * np.eye(len(prior)))
        slopes = np.vecdot(inverses, self._moments[:, None])
        decided = 1 - ridges * inverses.diagonal(0, 1, 2)
        left = self._totals - np.vecdot(slopes, self._moments + ridges * slopes)
        self._noise = np.maximum(left, 1e-4 * self._totals) / np.maximum(
            self._counts - decided.sum(axis=1), 1
        )
        return slopes, inverses, decided


def _pairs(scores: Singles) -> Singles:
    return (scores[:, :, None] * scores[:, None]).reshape(len(scores), -1)


def _prior_variances(scores: Singles, values: Singles, weights: Singles) -> Floats:
    """Of each score's slopes over the columns, by MacKay's (1992) updates. Those of mere noise go to 0."""
    ridges, prior = _Ridges(scores, _pairs(scores), values, weights), np.full(scores.shape[1], 0.02)
    for _ in range(8):
        slopes, _, decided = ridges.solve(prior)
        prior = np.square(slopes).sum(axis=0) / (decided.sum(axis=0).clip(0) + 1e-9) + 1e-9
    return np.append(prior[:-1], 1)


def _regress(scores: Singles, values: Singles, weights: Singles, prior: Floats) -> tuple[Singles, Singles]:
    """Each column's slopes on the scores, and its predictions with each row left out."""
    slopes, left_out = np.zeros((len(prior), values.shape[1]), np.float32), np.empty_like(values)
    is_used = prior * np.square(scores).sum(axis=0) > 0.1
    used, pairs = scores[:, is_used], _pairs(scores[:, is_used])
    for part in row_blocks(values.shape[1], _CHUNK // max(pairs.shape) + 1):
        ridges = _Ridges(used, pairs, values[:, part], weights[:, part])
        ridges.solve(prior[is_used])
        found, inverses, _ = ridges.solve(prior[is_used])
        slopes[is_used, part] = found.T
        leverage = pairs @ inverses.reshape(len(found), -1).T.astype(np.float32) * weights[:, part]
        left_out[:, part] = _without_row(scores @ slopes[:, part], values[:, part], leverage)
    return slopes, left_out


def _residuals(scores: Singles, values: Singles, gaps: Mask, prior: Floats) -> tuple[Singles, Singles]:
    """A rough `_regress` of all columns at once, which fills their gaps: the slopes, and what they leave."""
    inverse = np.linalg.inv(scores.T.astype(np.float64) @ scores + np.diag(0.3 / prior))
    influence = (inverse @ scores.T).astype(np.float32)
    slopes = influence @ values
    for _ in range(2):
        slopes = influence @ (values + gaps * (scores @ slopes))
    leverage = np.vecdot(scores, influence.T).clip(0, _MOST_LEVERAGE)
    return slopes, (values - scores @ slopes) * ~gaps / (1 - leverage[:, None])


def _regress_each(predictors: Singles, values: Singles, weights: Singles) -> tuple[Singles, Singles]:
    """As `_regress`, by column, predictor and row. Slopes shrink as far as the rows left out ask for."""
    weighted = predictors * weights[:, None]
    grams = (weighted @ predictors.mT).astype(np.float64)
    # A prediction without its row leans a little away from that row. No steep slope may pick that up.
    squares = np.maximum(grams.diagonal(0, 1, 2), np.vecdot(values * weights, values)[:, None])
    ridges = 4 * squares / weights.sum(axis=1, keepdims=True) + 1e-6
    influence = np.linalg.inv(grams + ridges[:, None] * np.eye(grams.shape[1])).astype(np.float32) @ weighted
    slopes = np.vecdot(influence, values[:, None])
    fitted, leverage = (slopes[:, None] @ predictors)[:, 0], (influence * predictors).sum(axis=1)
    found = _without_row(fitted, values, leverage)
    trust = (np.vecdot(found * weights, values) / (np.vecdot(found * weights, found) + 1e-9)).clip(0, 1)
    return slopes * trust[:, None], found * trust[:, None]


def _without_row(fitted: Singles, values: Singles, leverage: Singles) -> Singles:
    leverage = leverage.clip(0, _MOST_LEVERAGE).astype(np.float32)
    return np.asarray(fitted + (fitted - values) * leverage / (1 - leverage))


def _find_partners(residuals: Singles, gaps: Mask, owners: Ints, columns: Ints) -> tuple[Ints, Singles]:
    """For each of the columns, the closest of those that go with it beyond chance, and their signs."""
    rows = residuals[:_PAIRED_ROWS]
    # No few rows may make a pair: neither those that are far off throughout, nor single cells.
    rows = rows / (rows.std(axis=1, keepdims=True) + 1e-9)
    rows = np.tanh(rows / (2 * rows.std(axis=0) + 1e-9))
    rows -= rows.mean(axis=0)
    rows /= np.linalg.norm(rows, axis=0) + 1e-9
    partners, width = np.zeros((len(columns), _PARTNERS), np.intp), min(len(owners), _PAIRED_COLUMNS)
    signs = np.zeros(partners.shape, np.float32)
    least = -np.expm1(-(2 * np.log(width) + 6) / len(rows))
    for at in np.array_split(np.arange(len(columns)), len(columns) * width // _CHUNK + 1):
        first = np.clip(columns[at[len(at) // 2]] - width // 2, 0, len(owners) - width)
        squares = np.square(rows[:, columns[at]].T @ rows[:, first : first + width])
        squares *= owners[columns[at], None] != owners[first : first + width]
        for place in range(_PARTNERS):
            is_close = squares.max(axis=1) > least
            at, squares = (at, squares) if is_close.all() else (at[is_close], squares[is_close])
            closest = squares.argmax(axis=1)
            squares[np.arange(len(at)), closest] = 0
            ours, theirs = columns[at], first + closest
            products = rows.T[ours] * rows.T[theirs]
            # Rare labels correlate by chance far more than numbers do, but through only a few rows.
            total = products.sum(axis=1)
            sign = np.sign(total) * (total**2 > 1.3 * np.log(width) * np.vecdot(products, products))
            partners[at, place], signs[at, place] = (
                theirs,
                sign * ~_go_together(gaps[:, ours], gaps[:, theirs]),
            )
    return partners, signs


def _go_together(ours: Mask, theirs: Mask) -> Mask:
    """Such a partner would be there to learn from, but not to fill from."""
    both, expected = (ours & theirs).sum(axis=0), ours.sum(axis=0) * theirs.mean(axis=0)
    return np.asarray(
        both - expected > np.maximum(0.3 * (ours.sum(axis=0) - expected), 2 * expected**0.5 + 0.5)
    )

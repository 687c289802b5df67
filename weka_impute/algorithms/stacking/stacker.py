"""Weighs a column's base learners by their errors on cells that they did not see."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np

from weka_impute.algorithms.stacking.member import Inputs, Prediction, Target, TrainingSet, members
from weka_impute.algorithms.stacking.members.averages import MEAN
from weka_impute.learners.mixtures import Singles
from weka_impute.table import Floats, Ints, Mask

# How hard a level's weights are pulled to its column's, those to the weights that suit like columns, and
# those to equal shares, in squared errors of the best learner. Learners agree closely, so a few hundred cells
# say little.
_LEVEL_PULL, _COLUMN_PULL, _PRIOR_PULL = 30.0, 70.0, 4.0
_LEAST_WEIGHT, _FEWEST_FOR_LEEWAY = 0.02, 8
_ONE_LEVEL = np.ones(1)


@dataclass(frozen=True, eq=False)
class ColumnStacker:
    target: Target
    names: tuple[str, ...]
    predictors: tuple[Callable[[Inputs], Prediction], ...]
    is_contextual: Mask
    # Of the compared rows:
    truth: Floats
    relevance: Floats  # they sum to the effective number of rows like those to be filled
    scores: Singles  # out of fold, by learner, row and output
    levels: Ints
    # By learner:
    excess: Floats
    products: Floats  # for each level, the sums of products of their errors
    leeway: Floats | None  # for each level, how far they strayed from the first that uses other rows

    @classmethod
    def train(cls, training: TrainingSet, importance: Floats | float = 1.0) -> "ColumnStacker":
        """`importance` is how much an error in each row counts towards the weights."""
        target, size = training.target, training.n_compared
        learners = [learner for learn in members() for learner in learn(training)]
        scores = np.array([learner.out_of_fold.scores[:size] for learner in learners])
        levels = _levels([learner.out_of_fold for learner in learners])[:size]
        shares = next((learner.level_shares for learner in learners if learner.is_contextual), _ONE_LEVEL)
        parts = [levels == level for level in range(len(shares))] if len(shares) > 1 else [slice(None)]

        # Estimates are for rows like those to be filled. Weights gain more from counting every row.
        relevance = _relevance((training.weights * training.relevance)[:size], levels, shares)
        truth, weights = training.truth[:size], (training.weights * importance)[:size]
        errors, excess = scores - target.exact(truth), np.array([learner.excess for learner in learners])
        products = np.array([_error_products(errors[:, rows], weights[rows], excess) for rows in parts])

        is_contextual, leeway = np.array([learner.is_contextual for learner in learners]), None
        if not target.n_labels and is_contextual.any():
            strays = np.abs(scores - scores[is_contextual.argmax()])[:, :, 0]
            leeway = np.array([strays[:, rows].max(axis=1, initial=0) for rows in parts])
            leeway[np.bincount(levels, minlength=len(parts)) < _FEWEST_FOR_LEEWAY] = np.inf
        return cls(
            target,
            tuple(learner.name for learner in learners),
            tuple(learner.predict for learner in learners),
            is_contextual,
            truth,
            relevance,
            scores.astype(np.float32),
            levels,
            excess,
            products,
            leeway,
        )

    def weights(self, prior: Floats | None) -> Floats:
        """By level and learner. `prior` suits other columns with the same learners."""
        prior = prior_weights([self]) if prior is None else prior
        found = [_best_weights(self.products.sum(axis=0), prior, _COLUMN_PULL)]
        if len(self.products) == 1:
            return np.array(found)
        for products in self.products[:-1]:  # a level without cells goes on as the one before
            found.append(_best_weights(products, found[-1], _LEVEL_PULL))
        alone = _equal_weights(self.names) * ~self.is_contextual
        return np.array([*found[1:], _best_weights(self.products[-1], alone / alone.sum(), _LEVEL_PULL)])

    def out_of_fold(self, weights: Floats) -> Prediction:
        if len(weights) == 1:
            return Prediction(np.einsum("lro,l->ro", self.scores, weights[0]), self.levels)
        return Prediction(np.einsum("lro,rl->ro", self.scores, weights[self.levels]), self.levels)

    def spared(self, weights: Floats) -> Floats:
        """In each compared row, the part of the blend's squared error that a new row would not have."""
        return np.asarray((np.square(weights) * self.excess).sum(axis=1)[self.levels])

    def predict(self, inputs: Inputs, weights: Floats) -> Prediction:
        if not self.is_contextual.any():
            pairs = zip(self.predictors, weights[0].tolist(), strict=True)
            total = reduce(np.add, [predict(inputs).scores * weight for predict, weight in pairs if weight])
            return Prediction(total, np.zeros(len(total), np.intp))
        first = int(self.is_contextual.argmax())
        anchor = self.predictors[first](inputs)
        levels = _levels([anchor])
        weights, total = weights[levels], np.zeros(anchor.scores.shape)
        if self.leeway is not None:
            # Once a series has left the ground that was learnt from, only its neighbours know where it is.
            has_left = (anchor.scores < self.target.low - 1e-6) | (anchor.scores > self.target.high + 1e-6)
            has_left = has_left[:, 0]
            kept = weights[has_left] * self.is_contextual + 1e-9 * (np.arange(len(self.names)) == first)
            weights[has_left] = kept / kept.sum(axis=1, keepdims=True)
        # Summed learner by learner, so that a row's result does not depend on the rows beside it.
        for number in np.flatnonzero(weights.any(axis=0)):
            scores = anchor.scores if number == first else self.predictors[number](inputs).scores
            if self.leeway is not None:
                room = self.leeway[levels, number, None]
                scores = scores.clip(anchor.scores - room, anchor.scores + room)
            total += scores * weights[:, number, None]
        return Prediction(total, levels)


def prior_weights(stackers: Sequence[ColumnStacker]) -> Floats:
    """The weights that suit these columns together. They have the same learners."""
    products = np.sum([stacker.products.sum(axis=0) for stacker in stackers], axis=0)
    return _best_weights(products, _equal_weights(stackers[0].names), _PRIOR_PULL * len(stackers) ** 0.5)


def _equal_weights(names: tuple[str, ...]) -> Floats:
    """The mean must earn any share."""
    return np.not_equal(names, MEAN) / (len(names) - 1)


def _levels(predictions: list[Prediction]) -> Ints:
    """The first that a learner gives."""
    given = (found.levels for found in predictions if found.levels is not None)
    return next(given, np.zeros(len(predictions[0].scores), np.intp))


def _relevance(weights: Floats, levels: Ints, shares: Floats) -> Floats:
    """The weights, moved towards these shares of the levels, and summing to the effective number of rows."""
    if len(shares) > 1:
        totals = np.bincount(levels, weights, len(shares)) + 3 * weights.mean()
        moved = weights * (shares / totals)[levels]
        weights = moved if moved.any() else weights
    return np.asarray(weights * (weights.sum() / np.square(weights).sum()))


def _error_products(errors: Floats, weights: Floats, excess: Floats) -> Floats:
    """Of errors by learner, row and output, scaled so that the best learner errs by 1 per row."""
    products = np.einsum("aro,bro->ab", errors * weights[:, None], errors)  # BLAS varies with its threads
    products -= np.diag(np.minimum(excess * weights.sum(), products.diagonal() / 2))
    return products * (len(weights) / (products.diagonal().min() + 1e-9 * products.max() + 1e-200))


def _best_weights(products: Floats, centre: Floats, pull: float) -> Floats:
    """The w that minimises w' products w + pull |w - centre|^2, less the learners that would go negative."""
    size = len(centre)
    system = np.ones((size + 1, size + 1))
    system[:size, :size], system[size, size] = products + (pull + 1e-12 * products) * np.eye(size), 0
    wanted = np.append(pull * centre, 1)
    while (weights := np.linalg.solve(system, wanted)[:size]).min() < 0:
        dropped = weights.argmin()
        system[dropped], system[:, dropped], wanted[dropped] = 0, 0, 0
        system[dropped, dropped] = 1
    weights[weights < _LEAST_WEIGHT] = 0  # such a learner is not worth asking
    return np.asarray(weights / weights.sum())

"""From a column's blended scores to its fills, their estimated error, and the confidence in each."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.stacking.estimates import (
    are_hits,
    calibration,
    estimate_errors,
    log_odds,
    misses_of,
)
from weka_impute.algorithms.stacking.form import Form
from weka_impute.algorithms.stacking.member import Inputs, Prediction, TrainingSet
from weka_impute.algorithms.stacking.stacker import ColumnStacker
from weka_impute.learners.forest_trees import Growth, grow_trees
from weka_impute.table import Floats, Mask

_EVENT_GROWTH = Growth(n_trees=48, min_split=30, min_leaf=8, row_share=0.6)

Answer = Callable[[Inputs], Floats]


class ColumnLearners(NamedTuple):
    """What is learnt of one column before its weights are set."""

    stacker: ColumnStacker
    zeros: "_EventForest | None"

    @classmethod
    def train(cls, training: TrainingSet, form: Form) -> "ColumnLearners":
        target = training.target
        if form.offset is not None:
            # An error in the logarithm of a large amount is a larger error.
            logs = target.decode(training.inputs.guesses["fine"].astype(np.float64))
            importance = np.exp((logs - np.quantile(logs, 0.97)).clip(-300, 0))
            return cls(ColumnStacker.train(training, importance), None)
        stacker = ColumnStacker.train(training)
        if not form.is_mostly_zero:
            return cls(stacker, None)
        is_zero = stacker.truth == target.scaled(np.zeros(1))
        return cls(stacker, _EventForest(training, is_zero, training.weights))


@dataclass(frozen=True, eq=False)
class ColumnModel:
    stacker: ColumnStacker
    zeros: "_EventForest | None"
    weights: Floats
    form: Form

    def fill(self, inputs: Inputs) -> Floats:
        """Within the observed range, but not yet on the column's grid."""
        votes = self.zeros.predict(inputs) if self.zeros else None
        return self._values(self.stacker.predict(inputs, self.weights), votes)

    @cached_property
    def errors(self) -> tuple[float, float]:
        """Estimated for the fills and for the mean or mode: the RMSE, or the share of wrong labels."""
        stacker = self.stacker
        shares = stacker.relevance / stacker.relevance.sum()
        ours, plain = estimate_errors(stacker.target, self._truth, self._misses, shares)
        if stacker.target.n_labels:
            return ours, plain
        squares = (np.square(self._out_of_fold.scores[:, 0] - stacker.truth) * shares).sum()
        spared = (stacker.spared(self.weights) * shares).sum() / (squares + 1e-300)
        return ours * max(1 - spared, 0.5) ** 0.5, plain

    def calibrator(self, training: TrainingSet, tolerance: float) -> Answer:
        """A function from new rows to the probability that their fills are right.

        A label's raw score is its blended probability. A number's comes from a forest that learns where the
        out-of-fold fills were within `tolerance` standard deviations, and from how they did at its level.
        """
        stacker, count = self.stacker, len(self.weights)
        if stacker.target.n_labels:
            raw = log_odds(self._out_of_fold.scores.max(axis=1))
            calibrate = calibration([raw], self._misses == 0, stacker.relevance)
            return lambda new: calibrate([log_odds(stacker.predict(new, self.weights).scores.max(axis=1))])
        hits = are_hits(self._misses, self._truth, tolerance)
        forest, rates = _EventForest(training, hits, stacker.relevance), log_odds(self._by_level(hits, 1))
        effects = (rates - log_odds(np.array(np.average(hits, weights=stacker.relevance)))) * (count > 1)
        calibrate = calibration(
            [log_odds(forest.out_of_bag), effects[stacker.levels]], hits, stacker.relevance
        )

        def confidence(inputs: Inputs) -> Floats:
            levels = stacker.predict(inputs, self.weights).levels if count > 1 else 0 * inputs.rows
            return calibrate([log_odds(forest.predict(inputs)), effects[levels]])

        return confidence

    def _values(self, prediction: Prediction, votes: Floats | None) -> Floats:
        target, support = self.stacker.target, self.form.support
        values = target.decode(prediction.scores)
        if target.n_labels:
            return values
        if self.form.offset is not None:
            values = self.form.natural(values + self._smearing[prediction.levels])
        if votes is not None:
            values = np.where(self._zero_chance(self._zero_scores(prediction, votes)) > 0.5, 0, values)
        # Only a neighbour that lies beyond the range takes a blend there by more than rounding.
        low, high = self._range
        is_beyond = (prediction.scores[:, 0] < low - 1e-6) | (prediction.scores[:, 0] > high + 1e-6)
        return np.where(is_beyond, values, values.clip(support.low, support.high))

    @cached_property
    def _range(self) -> Floats:
        support = self.form.support
        return self.stacker.target.scaled(self.form.modelled(np.array([support.low, support.high])))

    @cached_property
    def _smearing(self) -> Floats:
        """For each level, how far an amount's mean lies above its mean logarithm: up to half the variance."""
        stacker = self.stacker
        logs, truth = map(stacker.target.decode, (self._out_of_fold.scores, stacker.truth[:, None]))
        halves = self._by_level(np.square(logs - truth), 0.01) / 2

        def loss(shifts: Floats) -> float:
            fills = (logs + shifts[stacker.levels] - truth.max()).clip(max=0)
            return float(np.square(np.exp(fills) - np.exp(truth - truth.max())).sum())

        return min((halves, halves / 2, 0 * halves), key=loss)

    # Zero is filled where it is likelier than not.

    @cached_property
    def _zero_chance(self) -> Callable[[list[Floats]], Floats]:
        assert self.zeros
        scores, zeros = self._zero_scores(self._out_of_fold, self.zeros.out_of_bag), self._sizes == 0
        return calibration(scores, zeros, np.ones(len(zeros)))

    def _zero_scores(self, prediction: Prediction, votes: Floats) -> list[Floats]:
        """The forest's log odds, and how far the blend, which may know the neighbours, lies from zero."""
        sizes = np.abs(prediction.scores[:, 0] - self.stacker.target.scaled(np.zeros(1)))
        return [log_odds(votes), np.log(sizes / (self._sizes.mean() + 1e-300) + 0.02)]

    @cached_property
    def _sizes(self) -> Floats:
        return np.abs(self.stacker.truth - self.stacker.target.scaled(np.zeros(1)))

    # The compared rows.

    @cached_property
    def _out_of_fold(self) -> Prediction:
        return self.stacker.out_of_fold(self.weights)

    @cached_property
    def _truth(self) -> Floats:
        target, truth = self.stacker.target, self.stacker.truth
        return truth if target.n_labels else self.form.natural(target.decode(truth[:, None]))

    @cached_property
    def _misses(self) -> Floats:
        fills = self._values(self._out_of_fold, self.zeros.out_of_bag if self.zeros else None)
        return misses_of(self.stacker.target, self.form, fills, self._truth)

    def _by_level(self, values: Floats | Mask, pull: float) -> Floats:
        """Their mean at each level, pulled to that of all by so many rows."""
        totals, counts = (
            np.bincount(self.stacker.levels, part, len(self.weights)) for part in (values, None)
        )
        return np.asarray((totals + pull * values.mean()) / (counts + pull))


class _EventForest:
    """Learns the chance of something that happened in some of the compared rows."""

    def __init__(self, training: TrainingSet, events: Mask, weights: Floats) -> None:
        size = len(events)
        self._trees, votes = grow_trees(
            training.inputs.codes["fine"][:size],
            events.astype(np.float64),
            0,
            training.chances * 0.3,
            _EVENT_GROWTH,
            seed=training.seed + 15,
            weights=weights[:size],
            units=training.units[:size],
            n_voted=size,
        )
        self.out_of_bag = np.nan_to_num(votes.means[:, 0], nan=events.mean())

    def predict(self, inputs: Inputs) -> Floats:
        return self._trees.predict(inputs.codes["fine"])[:, 0]

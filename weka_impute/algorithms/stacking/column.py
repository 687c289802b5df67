"""From a column's blended scores to its fills, their estimated error, and the confidence in each."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.stacking.member import Inputs, Prediction, TrainingSet
from weka_impute.algorithms.stacking.stacker import ColumnStacker
from weka_impute.algorithms.support import Support
from weka_impute.learners.forest_trees import Growth, grow_trees
from weka_impute.table import Floats, Mask

_WIDE_RANGE = float(
    os.environ.get("RANGE", 30)
)  # the ratio of an amount's high and low values from which it is modelled in logarithms
_IMP = float(os.environ.get("IMP", 1))
_MOSTLY = 0.5
_EVENT_GROWTH = Growth(n_trees=48, min_split=30, min_leaf=8, row_share=0.6)
_SUREST = 0.995  # a raw score beyond this says no more
_PULL = 3.0  # how hard a calibration is held to leaving the first score as it is
_STEPS = 12

Answer = Callable[[Inputs], Floats]


class Form(NamedTuple):
    """What a column's values look like, and the scale on which it is modelled."""

    support: Support
    is_plausible: bool  # whether fills must look so too
    offset: float | None  # the model is of log(value + offset), or without one of the value

    @classmethod
    def of(cls, values: Floats, support: Support, is_plausible: bool, is_amount: bool) -> "Form":
        values = values[~np.isnan(values)]
        if not is_amount or support.low < 0 or support.values is not None or len(values) < 20:
            return cls(support, is_plausible, None)
        offset = 0.0 if support.low > 0 else float(np.quantile(values[values > 0], 0.01)) / 2
        low, middle, high = np.quantile(values, [0.05, 0.5, 0.95]) + offset
        is_skewed = high > _WIDE_RANGE * low and high - middle > 4 * (middle - low) and middle > 2 * low
        return cls(support, is_plausible, offset if is_skewed else None)

    def modelled(self, values: Floats) -> Floats:
        if self.offset is None:
            return values
        return np.log(
            np.where(values + self.offset <= 0, (self.support.low + self.offset) / 2, values + self.offset)
        )

    def natural(self, values: Floats) -> Floats:
        return values if self.offset is None else np.exp(values.clip(max=709)) - self.offset


class ColumnLearners(NamedTuple):
    """What is learnt of one column before its weights are set."""

    stacker: ColumnStacker
    zeros: "_EventForest | None"

    @classmethod
    def train(cls, training: TrainingSet, form: Form) -> "ColumnLearners":
        importance: Floats | float = 1.0
        if form.offset is not None:
            # An error in the logarithm of a large amount is a larger error.
            logs = training.target.decode(training.inputs.guesses["fine"].astype(np.float64))
            importance = np.exp(_IMP * (np.minimum(logs, np.quantile(logs, 0.97)) - logs.max()).clip(-300))
        stacker, support = ColumnStacker.train(training, importance), form.support
        is_flag = support.values is not None and len(support.values) == 2
        if not form.is_plausible or support.zero_share < _MOSTLY or is_flag:
            return cls(stacker, None)
        zeros = stacker.truth == training.target.scaled(form.modelled(np.zeros(1)))
        return cls(stacker, _EventForest(training, zeros, training.weights))


@dataclass(frozen=True, eq=False)
class ColumnModel:
    stacker: ColumnStacker
    zeros: "_EventForest | None"
    weights: Floats
    form: Form

    def fill(self, inputs: Inputs) -> Floats:
        """Within the observed range, but not yet on the column's grid."""
        return self._values(
            self.stacker.predict(inputs, self.weights), self.zeros.predict(inputs) if self.zeros else None
        )

    @cached_property
    def errors(self) -> tuple[float, float]:
        """Estimated for the fills and for the mean or mode: the RMSE, or the share of wrong labels."""
        stacker, target = self.stacker, self.stacker.target
        if target.n_labels:
            return self._mean(self._misses), self._mean(stacker.truth != target.mean.argmax())
        unit = self._unit
        ours = self._mean(np.square(self._misses / unit))
        plain = self._mean(np.square(self._truth / unit - (self._truth / unit).mean()))
        scaled = self._mean(np.square(self._out_of_fold.scores[:, 0] - stacker.truth))
        ours *= max(1 - self._mean(stacker.spared(self.weights)) / (scaled + 1e-300), 0.5)
        return ours**0.5 * unit, plain**0.5 * unit

    def calibrator(self, training: TrainingSet, tolerance: float) -> Answer:
        """A function from new rows to the probability that their fills are right.

        A label's raw score is its blended probability. A number's comes from a forest that learns where the
        out-of-fold fills were within `tolerance` standard deviations, and from how such fills did at its
        level.
        """
        stacker, left_out = self.stacker, self._out_of_fold
        if stacker.target.n_labels:
            calibrate = _calibration(
                [_log_odds(left_out.scores.max(axis=1))], self._misses == 0, stacker.relevance
            )
            return lambda inputs: calibrate(
                [_log_odds(stacker.predict(inputs, self.weights).scores.max(axis=1))]
            )
        hits = self._misses / self._unit <= tolerance * (self._truth / self._unit).std()
        forest, count = _EventForest(training, hits, stacker.relevance), len(self.weights)
        rates = (np.bincount(stacker.levels, hits, count) + hits.mean()) / (
            np.bincount(stacker.levels, None, count) + 1
        )
        effects = _log_odds(rates) - _log_odds(np.array(self._mean(hits)))
        calibrate = _calibration(
            [forest.out_of_bag, effects[stacker.levels] * (count > 1)], hits, stacker.relevance
        )

        def confidence(inputs: Inputs) -> Floats:
            levels = stacker.predict(inputs, self.weights).levels if count > 1 else 0 * inputs.rows
            return calibrate([forest.predict(inputs), effects[levels] * (count > 1)])

        return confidence

    def _values(self, prediction: Prediction, zero_odds: Floats | None) -> Floats:
        values, support = self.stacker.target.decode(prediction.scores), self.form.support
        if self.stacker.target.n_labels:
            return values
        if self.form.offset is not None:
            values = self.form.natural(values + self._smearing(prediction))
        if zero_odds is not None:
            values = np.where(self._zero_chance([zero_odds, self._size(prediction)]) > 0.5, 0, values)
        # Only a neighbour that lies beyond the range takes a blend there by more than rounding.
        low, high = self.stacker.target.scaled(self.form.modelled(np.array([support.low, support.high])))
        is_beyond = (prediction.scores[:, 0] < low - 1e-6) | (prediction.scores[:, 0] > high + 1e-6)
        return np.where(is_beyond, values, values.clip(support.low, support.high))

    @cached_property
    def _smearing(self) -> Callable[[Prediction], Floats]:
        """The logarithm of an amount's mean lies above its mean logarithm, by about half the variance."""
        left_out, stacker = self._out_of_fold, self.stacker
        logs, truth = (stacker.target.decode(part) for part in (left_out.scores, stacker.truth[:, None]))
        squares, count = np.square(truth - logs), len(self.weights)
        assert left_out.spread is not None
        usual = left_out.spread.mean() + 1e-300
        variances = (np.bincount(stacker.levels, squares, count) + squares.mean() / 100) / (
            np.bincount(stacker.levels, None, count) + 0.01
        )

        def shifts(prediction: Prediction, flat: float, own: float) -> Floats:
            assert prediction.spread is not None
            return np.asarray(
                variances[prediction.levels] * (flat + own * (prediction.spread / usual).clip(max=5)) / 2
            )

        def loss(shares: tuple[float, float]) -> float:
            fills = np.exp((logs + shifts(left_out, *shares)).clip(max=truth.max()) - truth.max())
            return float(np.square(fills - np.exp(truth - truth.max())).sum())

        best = min(((1, 0), (0.5, 0.5), (0, 1), (0.5, 0), (0, 0.5), (0, 0)), key=loss)
        return lambda prediction: shifts(prediction, *best)

    @cached_property
    def _zero_chance(self) -> Callable[[list[Floats]], Floats]:
        assert self.zeros
        scores = [self.zeros.out_of_bag, self._size(self._out_of_fold)]
        return _calibration(scores, self.zeros.events, np.ones(len(self.zeros.events)))

    def _size(self, prediction: Prediction) -> Floats:
        """How far the blend lies from zero, in logarithms of the column's mean size."""
        zero = self.stacker.target.scaled(self.form.modelled(np.zeros(1)))
        return np.asarray(np.log(np.abs(prediction.scores[:, 0] - zero) / self._mean_size + 0.02))

    @cached_property
    def _mean_size(self) -> float:
        zero = self.stacker.target.scaled(self.form.modelled(np.zeros(1)))
        return float(np.abs(self.stacker.truth - zero).mean() + 1e-300)

    @cached_property
    def _out_of_fold(self) -> Prediction:
        return self.stacker.out_of_fold(self.weights)

    @cached_property
    def _truth(self) -> Floats:
        return self.form.natural(self.stacker.target.decode(self.stacker.truth[:, None]))

    @cached_property
    def _unit(self) -> float:
        """In which no square overflows."""
        return float(np.abs(self._truth).max() or 1)

    @cached_property
    def _misses(self) -> Floats:
        """For each compared row, 1 for a wrong label, or the distance to the true number."""
        fills = self._values(self._out_of_fold, self.zeros.out_of_bag if self.zeros else None)
        if self.stacker.target.n_labels:
            return (fills != self.stacker.truth) * 1.0
        fills = self.form.support.snap(fills) if self.form.is_plausible else fills
        return np.asarray(np.abs(fills / 2 - self._truth / 2).clip(max=8e307) * 2)

    def _mean(self, values: Floats | Mask) -> float:
        return float((values * self.stacker.relevance).sum() / self.stacker.relevance.sum())


class _EventForest:
    """The log odds of something that happened in some of the compared rows."""

    def __init__(self, training: TrainingSet, events: Mask, weights: Floats) -> None:
        size, self.events = len(events), events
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
        self.out_of_bag = _log_odds(np.nan_to_num(votes.means[:, 0], nan=0.5))

    def predict(self, inputs: Inputs) -> Floats:
        return _log_odds(self._trees.predict(inputs.codes["fine"])[:, 0])


def _calibration(scores: list[Floats], hits: Mask, weights: Floats) -> Callable[[list[Floats]], Floats]:
    """Platt scaling: a line in log odds, fitted by Newton's method with bounded steps."""

    def chances(scores: list[Floats]) -> Floats:
        return np.asarray(1 / (1 + np.exp(-line[0] - sum(map(np.multiply, line[1:], scores)))))

    inputs = np.column_stack([np.ones(len(hits)), *scores])
    line = identity = np.eye(inputs.shape[1])[1]
    for _ in range(_STEPS):
        now = chances(scores)
        slope = np.einsum("r,ra->a", (now - hits) * weights, inputs) + _PULL * (line - identity)
        curve = np.einsum("r,ra,rb->ab", now * (1 - now) * weights, inputs, inputs)
        step = np.linalg.solve(curve + _PULL * np.eye(len(line)), slope)
        line = line - step / max(1, 2 * np.abs(step).max())
    return chances


def _log_odds(scores: Floats) -> Floats:
    bounded = scores.clip(1 - _SUREST, _SUREST)
    return np.log(bounded / (1 - bounded))

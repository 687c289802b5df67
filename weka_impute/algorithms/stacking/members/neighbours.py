"""A column's own values in the rows around a cell, in time or in its group.

The first learner is kriging alone. For a number, a second stacks the other members on a table of what kriging
leaves: how far related columns, other seasons and other entities lie from the same interpolation of them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.series.kriging import Kriging, KrigingFit
from weka_impute.algorithms.series.panel import ALONE, Neighbours
from weka_impute.algorithms.stacking.block import Block, encoding_of, varying
from weka_impute.algorithms.stacking.member import BaseLearner, Batch, Inputs, Prediction, Target, TrainingSet
from weka_impute.algorithms.stacking.plan import residual_plan
from weka_impute.algorithms.stacking.stacker import ColumnStacker
from weka_impute.table import Attribute, Floats, Ints, Table

_FEWEST_ROWS = 30  # for a model of the residuals
_MANY_ENTITIES, _LONG_ENTITY, _STRETCH = 8, 40, 16
_LACKING = 0.1  # of the cells, in entities without the column
_PRIOR_ROWS = 3


def learn(training: TrainingSet) -> list[BaseLearner]:
    target, rows, learners = training.target, training.inputs.rows, []
    for key, context in enumerate(training.inputs.batch.contexts):
        shares = target.mean if target.n_labels else None
        if fit := Kriging.fit(context, training.column, rows, training.truth, shares, training.seed):
            interpolator = _Interpolator(target, fit.kriging, key)
            learners.append(plain := _kriging(training, fit, interpolator))
            if not target.n_labels and len(rows) >= _FEWEST_ROWS:
                learners += _cokriging(training, fit, interpolator, plain)
    return learners


class _Interpolator(NamedTuple):
    target: Target
    kriging: Kriging
    key: int  # among the batch's contexts

    def around(self, inputs: Inputs) -> Neighbours:
        if self.key not in inputs.shared:
            inputs.shared[self.key] = self.kriging.around(inputs.batch.contexts[self.key], inputs.rows)
        near: Neighbours = inputs.shared[self.key]
        return near

    def __call__(self, near: Neighbours, residuals: Floats | float = 0.0) -> Prediction:
        target = self.target
        if target.n_labels:
            return Prediction(near.votes(target.mean), near.levels)
        # A series may have left the range that was learnt from.
        adjacent = near.adjacent + self.kriging.centre
        low = np.fmin.reduce(adjacent, 1, initial=target.low)
        high = np.fmax.reduce(adjacent, 1, initial=target.high)
        if near.series.panel.past_only:  # and may then go on, though not through zero
            zero = target.scaled(np.zeros(1))
            low = np.where(adjacent[:, 0] < target.low - 1e-6, np.where(low >= zero, zero, -np.inf), low)
            high = np.where(adjacent[:, 0] > target.high + 1e-6, np.inf, high)
        scores = (near.estimates + self.kriging.centre + residuals).clip(low, high)
        return Prediction(scores[:, None], near.levels)


def _kriging(training: TrainingSet, fit: KrigingFit, interpolate: _Interpolator) -> BaseLearner:
    near = fit.training
    levels = np.bincount((fit.gaps if len(fit.gap_rows) else near).levels, minlength=ALONE + 1)
    return BaseLearner(
        f"kriging {interpolate.key}",
        interpolate(near.take(np.arange(training.n_compared)) if training.target.n_labels else near),
        lambda inputs: interpolate(interpolate.around(inputs)),
        level_shares=levels / levels.sum(),
        is_contextual=True,
    )


def _cokriging(
    training: TrainingSet, fit: KrigingFit, interpolate: _Interpolator, plain: BaseLearner
) -> list[BaseLearner]:
    (kriging, near, gaps, gap_rows), key, rows = fit, interpolate.key, training.inputs.rows
    context = training.inputs.batch.contexts[key]
    # Far from its neighbours everything strays more, so each level has a unit of its own.
    residuals = training.truth - kriging.centre - near.estimates
    units = _root_mean_squares(residuals, near.levels)
    known = kriging.features(context, rows, near, units)
    unknown = kriging.features(context, gap_rows, gaps, units)
    # The true gaps show which features are missing where it matters.
    wanted = np.append(residuals / units[near.levels], np.full(len(unknown), np.nan))
    order = np.random.default_rng(training.seed).permutation(len(wanted))
    cells = np.column_stack([wanted, np.vstack([known, unknown])])[order]
    used = varying(cells)
    if len(used) < 2 or used[0]:
        return []
    attributes = tuple(Attribute(str(column)) for column in used)
    table = Table(cells[:, used], attributes, np.append(training.weights, np.ones(len(unknown)))[order])
    folds = _folds(near, gaps)[order]
    plan = residual_plan(len(table), len(used), training.plan)
    block = Block(
        Batch(table), encoding_of(table), np.arange(len(used)), 1, folds, plan, training.seed >> 4, 1
    )
    stacker = ColumnStacker.train(block.training_sets([0], 1)[0])
    block.forget_rows()
    weights = stacker.weights(None)
    left_out = np.empty(len(rows))
    left_out[order[order < len(rows)]] = stacker.target.decode(stacker.out_of_fold(weights).scores)

    def predict(inputs: Inputs) -> Prediction:
        near = interpolate.around(inputs)
        features = kriging.features(inputs.batch.contexts[key], inputs.rows, near, units)
        cells = np.column_stack([np.full(len(features), np.nan), features[:, used[1:] - 1]])
        ((_, own),) = block.inputs(Batch(Table(cells, attributes)), {}, [0])
        return interpolate(
            near, stacker.target.decode(stacker.predict(own, weights).scores) * units[near.levels]
        )

    out_of_fold = interpolate(near, left_out * units[near.levels])
    return [replace(plain, name=f"cokriging {key}", out_of_fold=out_of_fold, predict=predict)]


def _root_mean_squares(residuals: Floats, levels: Ints) -> Floats:
    """For each level; one with few cells leans on the one before."""
    squares, counts = (np.bincount(levels, part, ALONE + 1) for part in (np.square(residuals), None))
    found = [np.square(residuals[levels == levels.min()]).mean() + 1e-6 * np.square(residuals).mean() + 1e-24]
    for total, count in zip(squares, counts, strict=True):
        found.append(max((total + _PRIOR_ROWS * found[-1]) / (count + _PRIOR_ROWS), found[-1]))
    return np.sqrt(found[1:])


def _folds(near: Neighbours, gaps: Neighbours) -> Ints:
    """A cell's features hold its neighbours' values, so whole entities or stretches are left out together."""
    entities = np.append(near.spots.entities, gaps.spots.entities)
    at = np.append(near.spots.at, gaps.spots.at)
    series, count = near.series, np.count_nonzero(np.diff(near.series.starts))
    is_short = count > 2 and len(series.times) < _LONG_ENTITY * count
    is_lacking = count > 1 and np.mean((near.levels == ALONE) & (near.spots.entities >= 0)) > _LACKING
    if count >= _MANY_ENTITIES or is_short or is_lacking:
        return np.where(entities < 0, np.arange(len(entities)), entities)
    if not series.panel.clock:
        return np.arange(len(entities))
    return (np.nan_to_num(at).clip(0) // np.clip(len(series.times) // 100, 1, _STRETCH)).astype(np.int64)

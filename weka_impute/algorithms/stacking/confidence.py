"""How likely each fill is to be right, learnt from the fills of cells that the blend did not see."""

from collections.abc import Callable

import numpy as np

from weka_impute.algorithms.stacking.expert import Evidence, Expert, Lesson, blend
from weka_impute.learners.forest_trees import Growth, grow_trees
from weka_impute.table import Floats

_GROWTH = Growth(n_trees=48, min_split=30, min_leaf=8, row_share=0.6)
_LANE_SHARE = 0.3
_SUREST = 0.995  # a raw score beyond this says no more
_PULL = 3.0  # how hard a calibration is held to leaving the scores as they are
_STEPS = 12


def train_judge(
    expert: Expert, shares: Floats, lesson: Lesson, tolerance: float, whole: bool
) -> Callable[[Evidence], Floats]:
    """A function from new rows to the probability that their fills are right.

    A label's raw score is its blended probability. A number's comes from a forest that learns where the
    fills of the trial were within `tolerance` standard deviations.
    """
    trial, misses = expert.trial, expert.misses(shares, whole)
    if expert.axis.n_labels:
        calibrate = _calibration(blend(trial.scores, shares).max(axis=1), misses == 0, trial.weights)
        return lambda evidence: calibrate(expert.predict(evidence, shares).max(axis=1))
    hits, source = (misses <= tolerance * lesson.target.std()) * 1.0, expert.plantings[0].source
    trees, votes = grow_trees(
        lesson.evidence.codes[source][: len(hits)],
        hits,
        0,
        lesson.chances * _LANE_SHARE,
        _GROWTH,
        seed=lesson.seed + len(expert.plantings),
        weights=trial.weights,
        n_voted=len(hits),
    )
    calibrate = _calibration(np.nan_to_num(votes.means[:, 0], nan=0.5), hits, trial.weights)
    return lambda evidence: calibrate(trees.predict(evidence.codes[source])[:, 0])


def _calibration(scores: Floats, hits: Floats, weights: Floats) -> Callable[[Floats], Floats]:
    """Platt scaling: a line in log odds, fitted by Newton's method with bounded steps."""
    inputs = np.column_stack([np.ones(len(scores)), _log_odds(scores)])
    line = identity = np.array([0.0, 1.0])
    for _ in range(_STEPS):
        chances = _chance(line[0] + line[1] * inputs[:, 1])
        slope = np.einsum("r,ra->a", (chances - hits) * weights, inputs) + _PULL * (line - identity)
        curve = np.einsum("r,ra,rb->ab", chances * (1 - chances) * weights, inputs, inputs)
        step = np.linalg.solve(curve + _PULL * np.eye(2), slope)
        line = line - step / max(1, 2 * np.abs(step).max())
    return lambda new: _chance(line[0] + line[1] * _log_odds(new))


def _log_odds(scores: Floats) -> Floats:
    bounded = scores.clip(1 - _SUREST, _SUREST)
    return np.log(bounded / (1 - bounded))


def _chance(log_odds: Floats) -> Floats:
    return 1 / (1 + np.exp(-log_odds))

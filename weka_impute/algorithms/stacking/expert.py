"""One column's forests, and what every part of its blend says about cells that it did not see."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from weka_impute.algorithms.stacking.axes import Axis
from weka_impute.algorithms.stacking.plan import COARSE, Planting
from weka_impute.algorithms.stacking.refit import Line
from weka_impute.algorithms.stacking.weights import error_products
from weka_impute.learners.forest_bins import Codes
from weka_impute.learners.forest_trees import Trees, grow_trees
from weka_impute.learners.mixtures import Singles
from weka_impute.table import Floats

_TRIAL_SCORES = 2**19  # rows times labels on which the parts are compared
_FEWEST_TRIAL_ROWS = 50


class Evidence(NamedTuple):
    """What each set of mixtures, and any overview, makes of some rows, without the column's own cells."""

    guesses: list[Singles]  # the column's coordinates
    codes: dict[int, Codes]  # whole rows, from the mixtures that feed a forest
    filled: Singles | None  # whole rows from the coarse mixtures, if the column is mostly gaps


class Lesson(NamedTuple):
    """What a column is learnt from: the training rows in which it is observed."""

    axis: Axis
    target: Floats
    coordinates: Singles  # the target as the mixtures see it
    weights: Floats
    relevance: Floats  # how much each row resembles those to be filled
    evidence: Evidence
    chances: NDArray[np.float32]  # of each lane, relative to the others
    seed: int


class Trial(NamedTuple):
    """The first rows of a lesson, as each part predicts them without having seen them."""

    truth: Floats
    weights: Floats
    scores: Singles  # by part, row and output
    # By part, the mean squared error that is owed to few trees voting here, and that new rows are spared.
    excess: Floats


@dataclass(frozen=True, eq=False)
class Expert:
    """The parts are the column's mean, each set of mixtures, any overview, and each forest."""

    axis: Axis
    plantings: tuple[Planting, ...]
    forests: tuple[Trees, ...]
    line: Line | None  # stands in for the coarse mixtures
    trial: Trial
    products: Floats

    @classmethod
    def train(cls, lesson: Lesson, plantings: tuple[Planting, ...]) -> "Expert":
        axis = lesson.axis
        size = min(len(lesson.target), max(_FEWEST_TRIAL_ROWS, _TRIAL_SCORES // len(axis.mean)))
        truth, weights = lesson.target[:size], lesson.weights[:size]
        # Estimates are for rows like those to be filled. Shares gain more from counting every row.
        relevant = weights * lesson.relevance[:size]
        relevant *= relevant.sum() / np.square(relevant).sum()  # they now sum to the effective number of rows
        guesses, line = list(lesson.evidence.guesses), None
        if lesson.evidence.filled is not None:
            line, guesses[COARSE] = Line.fit(lesson.evidence.filled, lesson.coordinates, lesson.weights)
        parts = _first_parts(axis, [guess[:size] for guess in guesses])
        forests, excess = [], [0.0] * len(parts)
        for number, planting in enumerate(plantings):
            base = _base(axis, planting, lesson.evidence)
            trees, votes = grow_trees(
                lesson.evidence.codes[planting.source],
                lesson.target - base[:, 0],
                axis.n_labels,
                lesson.chances * planting.lane_share(bool(axis.n_labels)),
                planting.growth,
                seed=lesson.seed + number,
                weights=lesson.weights,
                n_voted=size,
            )
            forests.append(trees)
            voted = (votes.means + base[:size]).clip(axis.low, axis.high)
            parts.append(np.where(votes.counts[:, None] > 0, voted, parts[1 + planting.source]))
            spared = votes.scatter * (1 / np.maximum(votes.counts, 1) - 1 / planting.n_trees)
            excess.append(_mean(spared, weights))
        scores = np.array(parts)
        exact = truth[:, None] == np.arange(axis.n_labels) if axis.n_labels else truth[:, None]
        trial = Trial(truth, relevant, scores.astype(np.float32), np.array(excess))
        return cls(
            axis,
            plantings,
            tuple(forests),
            line,
            trial,
            error_products(scores - exact, weights, trial.excess),
        )

    def predict(self, evidence: Evidence, shares: Floats) -> Floats:
        """The blended scores of new rows."""
        axis, guesses = self.axis, list(evidence.guesses)
        if self.line and evidence.filled is not None:
            guesses[COARSE] = self.line.predict(evidence.filled)
        parts = _first_parts(axis, guesses)
        for planting, trees in zip(self.plantings, self.forests, strict=True):
            votes = trees.predict(evidence.codes[planting.source]) + _base(axis, planting, evidence)
            parts.append(votes.clip(axis.low, axis.high))
        return blend(parts, shares)

    def misses(self, shares: Floats, whole: bool) -> Floats:
        """For each row of the trial, 1 for a wrong label, or the distance to the true number, scaled."""
        axis = self.axis
        fills = axis.decode(blend(self.trial.scores, shares))
        distances = np.abs(axis.target(np.round(fills) if whole else fills) - self.trial.truth)
        return np.sign(distances) if axis.n_labels else distances

    def errors(self, shares: Floats, whole: bool) -> tuple[float, float]:
        """The trial's error for the blend and for the mean or mode: RMSE, or the share of wrong labels."""
        only_mean = np.eye(len(shares))[0]
        ours, plain = (_mean(self.misses(mix, whole) ** 2, self.trial.weights) for mix in (shares, only_mean))
        if self.axis.n_labels:
            return ours, plain
        ours = max(ours - float((shares**2 * self.trial.excess).sum()), ours / 2)
        return ours**0.5 * self.axis.scale, plain**0.5 * self.axis.scale


def blend(parts: list[Floats] | Singles, shares: Floats) -> Floats:
    """Summed part by part, so that a row's result does not depend on the rows beside it."""
    total = np.zeros(parts[0].shape)
    for part, share in zip(parts, shares, strict=True):
        total += part * share
    return total


def _first_parts(axis: Axis, guesses: list[Singles]) -> list[Floats]:
    return [np.broadcast_to(axis.mean, (len(guesses[0]), len(axis.mean))), *map(axis.scores, guesses)]


def _base(axis: Axis, planting: Planting, evidence: Evidence) -> Singles:
    """The column that a forest's votes are added to."""
    guesses = evidence.guesses[planting.source]
    return guesses if planting.residual and not axis.n_labels else np.zeros((len(guesses), 1), np.float32)


def _mean(values: Floats, weights: Floats) -> float:
    return float((values * weights).sum() / weights.sum())

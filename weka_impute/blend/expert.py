"""One column's forests, and what every part of its blend says about cells that it did not see."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from weka_impute.blend.axes import Axis
from weka_impute.blend.features import Features
from weka_impute.blend.plan import Planting
from weka_impute.blend.weights import error_products
from weka_impute.learners.forest_bins import Codes
from weka_impute.learners.forest_trees import Trees, grow_trees
from weka_impute.learners.mixtures import Singles
from weka_impute.table import Floats

_TRIAL_SCORES = 2**19  # rows times labels on which the parts are compared
_FEWEST_TRIAL_ROWS = 200


class Evidence(NamedTuple):
    """What each set of mixtures makes of some rows, without the column's own cells."""

    guesses: list[Singles]  # the column's coordinates
    codes: dict[int, Codes]  # whole rows, from the mixtures that feed a forest


@dataclass(frozen=True, eq=False)
class Expert:
    """The parts are the column's mean, each set of mixtures, and each forest."""

    axis: Axis
    plantings: tuple[Planting, ...]
    forests: tuple[Trees | None, ...]  # None where a planting does not suit the column
    # The trial: the first observed cells, their weights, and scores by part, row and output.
    truth: Floats
    weights: Floats
    trial: Singles
    products: Floats

    @classmethod
    def train(
        cls,
        axis: Axis,
        column: int,
        target: Floats,
        weights: Floats,
        evidence: Evidence,
        features: Features,
        plantings: tuple[Planting, ...],
        seed: int,
    ) -> "Expert":
        """Learn from the rows in which the column is observed."""
        nominal = bool(axis.n_labels)
        size = min(len(target), max(_FEWEST_TRIAL_ROWS, _TRIAL_SCORES // len(axis.mean)))
        parts = _first_parts(axis, [guess[:size] for guess in evidence.guesses])
        forests: list[Trees | None] = []
        for number, planting in enumerate(plantings):
            if planting.residual and nominal:
                forests.append(None)
                parts.append(parts[-1])
                continue
            base = evidence.guesses[planting.source][:, 0] if planting.residual else np.zeros(len(target))
            trees, votes = grow_trees(
                evidence.codes[planting.source],
                target - base,
                axis.n_labels,
                features.chances(column, planting.lane_share(nominal)),
                planting.growth(nominal),
                seed=seed + number,
                weights=weights,
                n_voted=size,
            )
            forests.append(trees)
            voted = (votes.means + base[:size, None]).clip(axis.low, axis.high)
            parts.append(np.where(votes.counts[:, None] > 0, voted, parts[1 + planting.source]))
        truth, trial = target[:size], np.array(parts)
        exact = truth[:, None] == np.arange(axis.n_labels) if nominal else truth[:, None]
        products = error_products(trial - exact, weights[:size])
        return cls(axis, plantings, tuple(forests), truth, weights[:size], trial.astype(np.float32), products)

    def predict(self, evidence: Evidence, shares: Floats) -> Floats:
        """The blended scores of new rows."""
        parts = _first_parts(self.axis, evidence.guesses)
        for planting, trees in zip(self.plantings, self.forests, strict=True):
            if trees is None:
                parts.append(parts[-1])
                continue
            base = evidence.guesses[planting.source] if planting.residual else 0
            parts.append(
                (trees.predict(evidence.codes[planting.source]) + base).clip(self.axis.low, self.axis.high)
            )
        return blend(parts, shares)

    def errors(self, shares: Floats, whole: bool) -> tuple[float, float]:
        """The trial's error for the blend and for the mean or mode: RMSE, or the share of wrong labels."""
        axis, errors = self.axis, []
        for scores in (blend(self.trial, shares), self.trial[0].astype(np.float64)):
            fills = axis.target(np.round(axis.decode(scores)) if whole else axis.decode(scores))
            losses = fills != self.truth if axis.n_labels else np.square(fills - self.truth)
            loss = float((losses * self.weights).sum() / self.weights.sum())
            errors.append(loss if axis.n_labels else loss**0.5 * axis.scale)
        return errors[0], errors[1]


def blend(parts: list[Floats] | Singles, shares: Floats) -> Floats:
    """Summed part by part, so that a row's result does not depend on the rows beside it."""
    total = np.zeros(parts[0].shape)
    for part, share in zip(parts, shares, strict=True):
        total += part * share
    return total


def _first_parts(axis: Axis, guesses: list[Singles]) -> list[Floats]:
    return [np.broadcast_to(axis.mean, (len(guesses[0]), len(axis.mean))), *map(axis.scores, guesses)]

"""Extremely randomised trees on rows that the mixtures have completed."""

import numpy as np

from weka_impute.algorithms.stacking.member import BaseLearner, Inputs, Prediction, TrainingSet
from weka_impute.algorithms.stacking.plan import ForestSettings
from weka_impute.learners.forest_trees import grow_trees
from weka_impute.learners.mixtures import Singles


def learn(training: TrainingSet) -> list[BaseLearner]:
    return [_forest(training, settings, number) for number, settings in enumerate(training.plan.forests)]


def _forest(training: TrainingSet, settings: ForestSettings, number: int) -> BaseLearner:
    target, size, source = training.target, training.n_compared, settings.mixtures

    def base(inputs: Inputs) -> Singles:
        """What the votes are added to."""
        is_residual = settings.residual and not target.n_labels
        return inputs.guesses[source] if is_residual else np.zeros((len(inputs.rows), 1), np.float32)

    offsets = base(training.inputs)
    trees, votes = grow_trees(
        training.inputs.codes[source],
        training.truth - offsets[:, 0],
        target.n_labels,
        training.chances * (0.3 if target.n_labels else 0.5),
        settings.growth,
        seed=training.seed + number,
        weights=training.weights,
        units=training.units,
        n_voted=size,
    )
    scores = (votes.means + offsets[:size]).clip(target.low, target.high)
    if len(unvoted := np.flatnonzero(votes.counts == 0)):
        scores[unvoted] = target.scores(training.inputs.guesses[source][unvoted])
    # Only a few trees vote on a training row, and their disagreement adds to its error.
    spared = votes.scatter * (1 / np.maximum(votes.counts, 1) - 1 / settings.growth.n_trees)
    excess = float((spared * training.weights[:size]).sum() / training.weights[:size].sum())

    def predict(inputs: Inputs) -> Prediction:
        return Prediction((trees.predict(inputs.codes[source]) + base(inputs)).clip(target.low, target.high))

    return BaseLearner(f"forest {number}", Prediction(scores), predict, excess)

"""Extremely randomised trees on rows that the mixtures have completed."""

import numpy as np

from weka_impute.algorithms.stacking.member import BaseLearner, Inputs, Prediction, TrainingSet
from weka_impute.algorithms.stacking.plan import ForestSettings
from weka_impute.learners.forest_trees import grow_trees
from weka_impute.table import Floats


def learn(training: TrainingSet) -> list[BaseLearner]:
    return [_forest(training, settings, number) for number, settings in enumerate(training.plan.forests)]


def _forest(training: TrainingSet, settings: ForestSettings, number: int) -> BaseLearner:
    target, size, source = training.target, training.n_compared, settings.mixtures

    is_residual = settings.residual and not target.n_labels

    def scores_of(votes: Floats, inputs: Inputs) -> Floats:
        return target.clipped(votes + inputs.guesses[source][: len(votes)]) if is_residual else votes

    trees, votes = grow_trees(
        training.inputs.codes[source],
        training.truth - training.inputs.guesses[source][:, 0] if is_residual else training.truth,
        target.n_labels,
        training.chances * (0.3 if target.n_labels else 0.5),
        settings.growth,
        seed=training.seed + number,
        weights=training.weights,
        units=training.units,
        n_voted=size,
    )
    scores = scores_of(votes.means, training.inputs)
    if len(unvoted := (votes.counts == 0).nonzero()[0]):
        scores[unvoted] = target.scores(training.inputs.guesses[source][unvoted])
    # Only a few trees vote on a training row, and their disagreement adds to its error.
    spared = votes.scatter * (1 / np.maximum(votes.counts, 1) - 1 / settings.growth.n_trees)
    excess = float((spared * training.weights[:size]).sum() / training.weights[:size].sum())

    def predict(inputs: Inputs) -> Prediction:
        return Prediction(scores_of(trees.predict(inputs.codes[source]), inputs))

    return BaseLearner(f"forest {number}", Prediction(scores), predict, excess)

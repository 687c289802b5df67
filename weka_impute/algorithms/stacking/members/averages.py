"""The column's mean, and its conditional means under the models that have seen whole rows."""

from functools import partial

import numpy as np

from weka_impute.algorithms.stacking.member import BaseLearner, Inputs, Prediction, Target, TrainingSet
from weka_impute.learners.linear_models import Ridge

MEAN = "mean"


def learn(training: TrainingSet) -> list[BaseLearner]:
    target, inputs, size = training.target, training.inputs, training.n_compared
    learners = {MEAN: BaseLearner(MEAN, _mean(target, inputs), partial(_mean, target))}
    for name, guesses in inputs.guesses.items():
        out_of_fold = Prediction(target.scores(guesses[:size]))
        learners[name] = BaseLearner(name, out_of_fold, partial(_conditional_mean, target, name))
    if inputs.completed is not None:
        # A round of EM moves a column's coefficients only by the share of it that is observed, so a few
        # rounds leave a column that is mostly gaps far from its best line. Regression gets there at once.
        outputs = training.coordinates.astype(np.float64)
        ridge, left_out, _ = Ridge.fit(inputs.completed.astype(np.float64), outputs, training.weights)
        out_of_fold = Prediction(target.scores(left_out[:size].astype(np.float32)))
        learners["coarse"] = BaseLearner("coarse", out_of_fold, partial(_line, target, ridge))
    return list(learners.values())


def _mean(target: Target, inputs: Inputs) -> Prediction:
    return Prediction(np.broadcast_to(target.mean, (len(inputs.rows), len(target.mean))))


def _conditional_mean(target: Target, name: str, inputs: Inputs) -> Prediction:
    return Prediction(target.scores(inputs.guesses[name]))


def _line(target: Target, ridge: Ridge, inputs: Inputs) -> Prediction:
    assert inputs.completed is not None
    return Prediction(target.scores(ridge.predict(inputs.completed.astype(np.float64)).astype(np.float32)))

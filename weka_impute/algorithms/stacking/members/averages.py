"""The column's mean, and its conditional means under the models that have seen whole rows."""

from functools import partial

from weka_impute.algorithms.stacking.member import BaseLearner, Inputs, Prediction, Target, TrainingSet

MEAN = "mean"


def learn(training: TrainingSet) -> list[BaseLearner]:
    target, inputs, size = training.target, training.inputs, training.n_compared
    learners = [BaseLearner(MEAN, _mean(target, inputs), partial(_mean, target))]
    for name, guesses in inputs.guesses.items():
        out_of_fold = Prediction(target.scores(guesses[:size]))
        learners.append(BaseLearner(name, out_of_fold, partial(_conditional_mean, target, name)))
    return learners


def _mean(target: Target, inputs: Inputs) -> Prediction:
    return Prediction(target.mean[None].repeat(len(inputs.rows), axis=0))


def _conditional_mean(target: Target, name: str, inputs: Inputs) -> Prediction:
    return Prediction(target.scores(inputs.guesses[name]))

"""A ridge regression on the rows that the mixtures have completed. Few or noisy rows suit it."""

from weka_impute.algorithms.stacking.member import BaseLearner, Inputs, Prediction, TrainingSet
from weka_impute.learners.ridge import Ridge


def learn(training: TrainingSet) -> list[BaseLearner]:
    target = training.target
    ridge, left_out = Ridge.fit(
        training.inputs.completed, training.coordinates, training.weights, training.units
    )

    def predict(inputs: Inputs) -> Prediction:
        return Prediction(target.scores(ridge.predict(inputs.completed)))

    return [BaseLearner("ridge", Prediction(target.scores(left_out[: training.n_compared])), predict)]

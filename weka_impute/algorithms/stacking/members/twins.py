"""The values of a row's near twins, and the mixtures' guess as far as it has none."""

import numpy as np

from weka_impute.algorithms.stacking.member import BaseLearner, Inputs, Prediction, TrainingSet
from weka_impute.learners.twins import Twins
from weka_impute.table import Floats, Ints

_TOLERANCES = (0.15, 0.03, 0.5)  # standard deviations; the others are tried only if the first gains
_DOUBTS = (2, 5, 8, 12, 18)  # the log odds at which a twin counts as much as the mixtures
_COUNT, _TUNING_ROWS = 4, 400
_LEAST_GAIN = 0.05


def learn(training: TrainingSet) -> list[BaseLearner]:
    if not training.plan.twins:
        return []
    target, table, truth, units = training.target, training.inputs.batch.table, training.truth, training.units
    predictors = training.predictors
    donors = table.cells[np.ix_(training.inputs.rows, predictors)]
    cells = donors if training.further is None else np.where(training.further, np.nan, donors)

    def blend(guesses: Floats, found: Ints, odds: Floats, doubt: float) -> Floats:
        top = np.maximum(odds[:, :1], doubt)
        weights, rest = np.exp(odds - top), np.exp(doubt - top)
        scores = guesses * rest
        for twins, weight in zip(found.T, weights.T, strict=True):
            if target.n_labels:
                scores[np.arange(len(scores)), truth[twins].astype(np.intp)] += weight
            else:
                scores[:, 0] += weight * truth[twins]
        return np.asarray(scores / (rest + weights.sum(axis=1, keepdims=True)))

    size, tuning = training.n_compared, slice(min(_TUNING_ROWS, training.n_compared))
    guesses = target.scores(training.inputs.guesses["fine"][:size])
    exact = target.exact(truth[tuning])
    least, best = (1 - _LEAST_GAIN) * np.square(guesses[tuning] - exact).sum(), None
    for tolerance in _TOLERANCES:
        tried = Twins(donors, table.label_counts[predictors], units, tolerance)
        likest = tried.likest(cells[tuning], _COUNT, units[tuning])
        for doubt in _DOUBTS:
            if (loss := np.square(blend(guesses[tuning], *likest, doubt) - exact).sum()) < least:
                least, best = loss, (tried, doubt)
        if best is None:
            return []
    assert best
    twins, doubt = best

    def predict(inputs: Inputs) -> Prediction:
        likest = twins.likest(inputs.batch.table.cells[np.ix_(inputs.rows, predictors)], _COUNT)
        return Prediction(blend(target.scores(inputs.guesses["fine"]), *likest, doubt))

    out_of_fold = blend(guesses, *twins.likest(cells[:size], _COUNT, units[:size]), doubt)
    return [BaseLearner("twins", Prediction(out_of_fold), predict)]

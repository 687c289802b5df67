"""In a designed experiment, the combinations of factors that a row may still be, and their responses."""

import numpy as np

from weka_impute.algorithms.stacking.experiment import Experiment
from weka_impute.algorithms.stacking.member import BaseLearner, Inputs, Prediction, TrainingSet

_OUTSIDERS = 5  # one in so many training rows stands for later rows, which are no part of the design


def learn(training: TrainingSet) -> list[BaseLearner]:
    return [
        _learn(training, experiment, number)
        for number, experiment in enumerate(training.plan.experiments)
        if training.column in experiment.factors + experiment.responses
    ]


def _learn(training: TrainingSet, experiment: Experiment, number: int) -> BaseLearner:
    target, column, batch = training.target, training.column, training.inputs.batch
    # A column without gaps is learnt for later rows alone. Neighbours have levels of their own.
    has_gaps = bool(batch.table.has_gaps[column])
    has_levels = has_gaps and column in experiment.factors and not batch.contexts

    def predict(inputs: Inputs) -> Prediction:
        cells, scores = inputs.batch.table.cells[inputs.rows], target.scores(inputs.guesses["fine"])
        numbers, on_grid = experiment.design.recognise(cells), experiment.design.grid.covers(cells)
        own = numbers[on_grid]
        scores[on_grid] = experiment.scores(cells[on_grid], own, own >= 0, column, target)
        return Prediction(scores, (numbers < 0).astype(np.intp) if has_levels else None)

    rows = training.inputs.rows[: training.n_compared]
    cells, others = batch.table.cells[rows], training.predictors
    cells[:, column] = np.nan
    if training.further is not None:
        cells[:, others] = np.where(training.further[: len(rows)], np.nan, cells[:, others])
    is_inside = has_gaps & ~(has_levels & (np.arange(len(rows)) % _OUTSIDERS == _OUTSIDERS - 1))
    scores = experiment.scores(cells, rows, is_inside, column, target)
    if not has_levels:
        name = "factor" if column in experiment.factors else "response"
        return BaseLearner(f"{name} {number}", Prediction(scores), predict)
    out_of_fold = Prediction(scores, (~is_inside).astype(np.intp))
    return BaseLearner(f"place {number}", out_of_fold, predict, level_shares=np.eye(2)[0], is_contextual=True)

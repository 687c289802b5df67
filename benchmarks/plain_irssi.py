"""The original package's IRSSI, transcribed plainly from its observed behaviour, faults and all.

It shares no logic with the product, so it serves as a check of `as_original` and as the peer in timings.
"""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

from weka_impute.algorithms.chained import first_guess
from weka_impute.bridge.instances import empty_instances, java_rows, with_rows
from weka_impute.bridge.jvm import java_class
from weka_impute.table import Floats, Table


def plain_irssi(table: Table, epochs: int = 10, trees: int = 100) -> Floats:
    def forest():
        made = java_class("weka.classifiers.trees.RandomForest")()
        made.setNumIterations(trees)
        return made

    linear = java_class("weka.classifiers.functions.LinearRegression")()
    regressors = [linear, java_class("weka.classifiers.trees.M5P")(), forest()]
    gaps, working = table.gaps, first_guess(table)
    order = sorted(range(len(table.names)), key=lambda column: -gaps[:, column].sum())
    unstable = [c for c in order if c != table.class_index and 0 < gaps[:, c].sum() < len(table)]
    models = {}
    with ThreadPoolExecutor(3) as threads:
        for _ in range(epochs):
            for column in list(unstable):
                models[column] = [forest()] if table.attributes[column].is_nominal else regressors
                if _visit(table, working, column, models[column], threads) < 5:
                    unstable.remove(column)
    filled = table.cells.copy()
    for column in sorted(models):
        rows = np.flatnonzero(gaps[:, column])
        for row, instance in zip(rows, _instances(table, filled[rows], column), strict=True):
            filled[row, column] = _score(models[column], instance)[1]
    return filled


def _visit(table: Table, working: Floats, column: int, learners: list, threads: ThreadPoolExecutor) -> float:
    missing = np.isnan(table.cells[:, column])
    labelled = _instances(table, working[~missing], column)
    waiting = dict(zip(np.flatnonzero(missing), _instances(table, working[missing], column), strict=True))
    batch, change = max(1, len(waiting) // 10), 0.0
    for _ in range(10):
        if not waiting:
            break
        list(threads.map(lambda learner: learner.buildClassifier(labelled), learners))
        scores = {row: _score(learners, instance) for row, instance in waiting.items()}
        for row in sorted(scores, key=lambda row: scores[row][0])[:batch]:
            change += (working[row, column] - scores[row][1]) ** 2
            working[row, column] = scores[row][1]
            waiting[row].setValue(column, scores[row][1])
            labelled.add(waiting.pop(row))
    list(threads.map(lambda learner: learner.buildClassifier(labelled), learners))
    return change


def _score(learners: list, instance: object) -> tuple[float, float]:
    """The doubt and the value."""
    if len(learners) == 1:
        chances = list(learners[0].distributionForInstance(instance))
        return -max(chances), float(chances.index(max(chances)))
    first, second, third = (float(learner.classifyInstance(instance)) for learner in learners)
    return max(first, second, third) - min(first, second, third), (first + second + third) / 3


def _instances(table: Table, cells: Floats, column: int):
    return with_rows(empty_instances(table.attributes, column), java_rows(cells))

"""What it takes to train a committee's learners, for `core.cost`."""

import re
from dataclasses import replace

import numpy as np

from weka_impute.bridge.learner import DEFAULT_LOGISTICS, MANY_LABELS, RIDGE_LOGISTIC, WekaLearner
from weka_impute.core.cost import Cost
from weka_impute.learners.committee import Committee
from weka_impute.learners.interface import Learner
from weka_impute.learners.linear import LinearLearner, RobustLearner
from weka_impute.learners.voting import ForestLearner
from weka_impute.table import Table


def committee_cost(committee: Committee, table: Table, trainings: float) -> Cost:
    """For training each column that has gaps so many times."""
    seconds, memory = 0.0, 0.0
    labels, counts = np.unique(table.label_counts[table.gaps.any(axis=0)], return_counts=True)
    for n_labels, columns in zip(labels.tolist(), counts.tolist(), strict=True):
        for learner in (committee.nominal,) if n_labels else committee.numeric:
            once = (_weka if isinstance(learner, WekaLearner) else _native)(learner, table, n_labels)
            seconds, memory = seconds + once.seconds * columns * trainings, max(memory, once.memory)
    faster = "fit on some of the rows and apply that model" if committee.native else "use --engine native"
    return Cost(seconds, memory, faster, threads=4)


def _weka(learner: Learner, table: Table, n_labels: int) -> Cost:
    """A learner that is not known here counts as one tree, which few undercut."""
    assert isinstance(learner, WekaLearner)
    (rows, columns), name, text = table.cells.shape, learner.spec.short_name, learner.spec.text
    dummies = np.maximum(table.label_counts, 1)
    if not learner.as_original:
        dummies = np.where(dummies > MANY_LABELS, MANY_LABELS // 2, dummies)  # rare labels are pooled
        name = "RandomForest" if text in DEFAULT_LOGISTICS and n_labels > MANY_LABELS else name
    width, sorting = float(dummies.sum()), rows * np.log2(rows + 1)
    equation = Cost(width * (1e-7 * rows + 1e-9 * width * (rows + width)), 8 * width * (rows + width))
    selecting = replace(equation, seconds=equation.seconds * (1 + width / 50))
    if name == "LinearRegression":
        return equation if "-S 1" in text else selecting
    if name == "M5P":
        return replace(selecting, seconds=selecting.seconds + 2e-7 * sorting * width)
    if name == "Logistic":
        weights = width * max(n_labels - 1, 1)
        if text == RIDGE_LOGISTIC:
            return Cost(5e-7 * weights * rows, equation.memory)
        return Cost(
            1e-8 * weights * (rows * min(weights, 200) + 5 * weights**2), equation.memory + 8 * weights**2
        )
    given = re.search(r"-I (\d{1,9})\b", text)
    trees = (int(given[1]) if given else 100) if name == "RandomForest" else 1
    # A tree has about a node for each row, of a hundred bytes or more.
    return Cost(6e-8 * trees * sorting * (np.log2(columns) + 1) * (1 + n_labels / 25), 50.0 * trees * rows)


def _native(learner: Learner, table: Table, n_labels: int) -> Cost:
    (rows, columns), width = table.cells.shape, table.encoded_width
    if isinstance(learner, ForestLearner):
        return Cost(1.5e-9 * learner.n_trees * rows * np.log2(rows + 1) * columns**0.5 * (1 + n_labels / 25))
    nodes = 2 ** (learner.depth + 1) - 1 if isinstance(learner, LinearLearner) else 1
    steps = 40 if isinstance(learner, RobustLearner) else 3 * n_labels or 1
    seconds = steps * nodes * width * (4e-9 * rows + 5e-11 * width * (rows + width))
    return Cost(seconds, 8 * width * (nodes * width + (nodes + 1) * rows / 2))

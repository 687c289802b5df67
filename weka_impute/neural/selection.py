"""The paper's model selection: rule, hidden size and number of epochs, by cross-validated GCD."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from weka_impute.algorithms.criteria import Criteria, evaluate_fills
from weka_impute.core.cluster.mapping import spread_map
from weka_impute.errors import ImputeError
from weka_impute.learners.blas import one_blas_thread
from weka_impute.neural.rules import RULES, RuleName
from weka_impute.neural.training import Exercise, batch_size, check_memory, initial_weights, run
from weka_impute.table import Floats, Ints, Mask

SIZES = (5, 10, 15)
EPOCHS = (5, 10, 15, 20, 25, 30, 50, 75, 100, 125, 150, 175, 200, 225, 250, 275, 300)

SelectionRow = dict[str, Any]
"""One line of a table of results: the settings tried, then gcd, r_squared, pr, mse and error_rate."""


@dataclass(frozen=True)
class Grid:
    """What to try. The defaults are the paper's 357 configurations."""

    rules: Sequence[RuleName] = tuple(RULES)
    sizes: Sequence[int] = SIZES
    epochs: Sequence[int] = EPOCHS
    folds: int = 10
    starts: int = 5


def select(
    exercise: Exercise, grid: Grid | None = None, seed: int = 0, jobs: int = 1
) -> tuple[SelectionRow, ...]:
    """A line for each configuration, the best first.

    The numbers of epochs are checkpoints of one run, and at each the start with the lowest training loss
    fills its fold. The criteria are taken over the fills of all folds together: a single fold of a small
    table has too few gaps for a correlation.
    """
    grid, data = grid or Grid(), exercise.data
    networks = list(product(grid.rules, grid.sizes))
    for rule, hidden in networks:
        check_memory(rule, data.shape(hidden), len(data), data.is_even, "--grid-rules")
    origins = np.arange(len(data)) if exercise.origins is None else exercise.origins
    folds = assign_folds(origins, grid.folds, seed)
    tasks = [
        (rule, hidden, group)
        for rule, hidden in networks
        for group in _groups(np.unique(folds), batch_size(rule, data, hidden) // grid.starts)
    ]
    asked = exercise.perturbed.gaps & ~exercise.true.gaps & exercise.coding.fills
    if not asked.any():
        raise ImputeError("the selection has no hidden cell to judge by: raise the perturbation rate")
    tasks.reverse()  # the slowest runs are last in the grid, and must start first if all are to end together
    with one_blas_thread():
        work = partial(_fill_folds, exercise, grid, folds, asked, seed)
        found = spread_map(work, tasks, jobs, "Selecting a network")
    rows, columns = np.nonzero(asked)
    fills = {network: np.empty((len(grid.epochs), len(rows))) for network in networks}
    for (rule, hidden, group), by_fold in zip(tasks, found, strict=True):
        for fold, values in zip(group, by_fold, strict=True):
            fills[rule, hidden][:, folds[rows] == fold] = values
    results = []
    filled = exercise.true.cells.copy()
    for (rule, hidden), (stop, epochs) in product(networks, enumerate(grid.epochs)):
        filled[rows, columns] = fills[rule, hidden][stop]
        results.append(
            ({"rule": rule, "hidden": hidden, "epochs": epochs}, evaluate_fills(exercise.true, asked, filled))
        )
    return ranked(results)


def assign_folds(origins: Ints, count: int, seed: int) -> Ints:
    """A fold for each row, such that the copies of one row share theirs."""
    distinct, position = np.unique(origins, return_inverse=True)
    return np.random.default_rng(seed).permutation(len(distinct))[position] % count


def ranked(results: Sequence[tuple[dict[str, Any], Criteria]]) -> tuple[SelectionRow, ...]:
    """Settings and their criteria as plain lines: the highest GCD first, and among equals the least error."""

    def merit(result: tuple[dict[str, Any], Criteria]) -> tuple[float, float]:
        criteria = result[1]
        return -(criteria.gcd or 0), (criteria.error_rate or 0) + (criteria.mse or 0)

    return tuple(settings | criteria.totals for settings, criteria in sorted(results, key=merit))


def _groups(folds: Ints, size: int) -> list[Ints]:
    return np.array_split(folds, -(-len(folds) // max(size, 1)))


def _fill_folds(
    exercise: Exercise, grid: Grid, folds: Ints, asked: Mask, seed: int, task: tuple[RuleName, int, Ints]
) -> list[Floats]:
    """For each fold of the task, the fills of its asked cells at each checkpoint."""
    (_, hidden, group), data, fills = task, exercise.data, []
    for fold, weights in zip(group, _train_folds(exercise, grid, task, folds, seed), strict=True):
        outputs = data.shape(hidden).forward(weights, data.inputs[folds == fold])[1]
        fills.append(np.array([exercise.coding.cells(output)[asked[folds == fold]] for output in outputs]))
    return fills


def _train_folds(
    exercise: Exercise, grid: Grid, task: tuple[RuleName, int, Ints], folds: Ints, seed: int
) -> list[Floats]:
    """For each fold of the task, the weights of the best start at each checkpoint."""
    rule, hidden, group = task
    initial = np.tile(initial_weights(exercise.data, hidden, grid.starts, seed), (len(group), 1))
    rows = folds != np.repeat(group, grid.starts)[:, None]
    weights, losses = run(exercise.data, rule, hidden, initial, rows, grid.epochs)
    stops = np.arange(len(grid.epochs))
    best = losses[np.subtract(grid.epochs, 1)].reshape(len(stops), len(group), -1).argmin(axis=2)
    return [weights[stops, index * grid.starts + best[:, index]] for index in range(len(group))]

"""Training on an incomplete table, with the stopping point found on held-out cells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from weka_impute.common import progress
from weka_impute.learners.blas import one_blas_thread
from weka_impute.neural.network import Lesson, Objective, Reals, join
from weka_impute.neural.perceptron import Coding, Perceptron
from weka_impute.neural.plan import BATCH_ROWS, FINISH, Plan
from weka_impute.neural.practice import Practice
from weka_impute.neural.rules import RULES, GradientDescent, Rule
from weka_impute.table import Floats, Ints

HELD_SHARE = 0.15
PATIENCE = 30  # epochs without a new best, on top of as many as the best took
CAUTIONS = (1.0, 0.1, 3.0)  # the starts take turns at these factors on the weight penalty
# For the small steps of gd and gdm.
RATE = 1.6
LONGEST_STEP = 0.4
SMOOTHING = 0.01

Epochs = Iterator[tuple[Reals, Reals]]
"""Networks' weights and training losses, epoch after epoch."""


@dataclass(frozen=True, eq=False)
class Fit:
    perceptron: Perceptron
    losses: tuple[float, ...]  # on the lessons, after each epoch
    errors: dict[str, tuple[float, float]]  # on the held-out cells: the network's, and that of mean/mode


class _Trial(NamedTuple):
    error: float  # on the held-out cells
    weights: Reals
    losses: list[float]
    caution: float


def fit(practice: Practice, plan: Plan, seed: int) -> Fit:
    """Train each start, and keep the one that fills held-out cells best, from its best epoch.

    That network then trains a little longer, with the held-out cells among its targets. A plan with a fixed
    number of epochs holds nothing out, and keeps the start with the lowest loss.
    """
    rng = np.random.default_rng(seed)
    with one_blas_thread():
        starts = [_gated_start(practice, plan.hidden, rng) for _ in range(plan.starts)]
        held = _hold_out(practice, plan, rng)
        if not plan.stops_early or not len(held[0]):
            runs = [_run(practice, plan, start, plan.epochs, rng) for start in starts]
            weights, losses = min(runs, key=lambda run: run[1][-1])
            return Fit(practice.coding.perceptron(weights[0], plan.hidden), tuple(losses), {})
        taught = practice.taught.copy()
        taught[held] = False
        quiz = practice.quiz(*held, rng)
        trials = [
            _run_until_best(replace(practice, taught=taught, caution=caution), plan, start, quiz, rng)
            for start, caution in zip(starts, cycle(CAUTIONS))
        ]
        _, weights, losses, caution = min(trials, key=lambda trial: trial.error)
        errors = _errors(practice, plan, weights, quiz, held)
        finish = round(FINISH * len(losses))
        weights, last = _run(replace(practice, caution=caution), plan, weights, finish, rng)
    return Fit(practice.coding.perceptron(weights[0], plan.hidden), (*losses, *last), errors)


def _run(
    practice: Practice, plan: Plan, weights: Reals, count: int, rng: np.random.Generator
) -> tuple[Reals, list[float]]:
    losses, epochs = [], _epochs(practice, plan, weights, rng)
    for epoch in range(count):
        weights, loss = next(epochs)
        losses.append(float(loss[0]))
        progress.report("Training the network", epoch + 1, count)
    return weights, losses


def _run_until_best(
    practice: Practice, plan: Plan, weights: Reals, quiz: Lesson, rng: np.random.Generator
) -> _Trial:
    """The last epoch whose error on the quiz is within a standard error of the best.

    A small quiz is noisy, and the decay already holds the weights back, so in doubt it trains on.
    """
    lowest, lowest_epoch = _quiz_errors(practice.coding, plan, weights, quiz), 0
    untrained = float(lowest.mean())
    kept = _Trial(untrained, weights, [], practice.caution)
    losses, epochs = [], _epochs(practice, plan, weights, rng)
    for epoch in range(1, plan.epochs + 1):
        weights, loss = next(epochs)
        losses.append(float(loss[0]))
        errors = _quiz_errors(practice.coding, plan, weights, quiz)
        excess = errors - lowest
        if excess.mean() <= excess.std() / np.sqrt(len(excess)) and errors.mean() < untrained:
            kept = _Trial(float(errors.mean()), weights, losses.copy(), practice.caution)
        if excess.mean() < 0:
            lowest, lowest_epoch = errors, epoch
        done = epoch >= 2 * lowest_epoch + PATIENCE
        progress.report("Finding the stopping point", plan.epochs if done else epoch, plan.epochs)
        if done:
            break
    return kept


def _epochs(practice: Practice, plan: Plan, weights: Reals, rng: np.random.Generator) -> Epochs:
    rule = RULES[plan.rule]
    if issubclass(rule, GradientDescent):
        return _stream(practice, plan, rule, weights.astype(np.float32), rng)
    # The other rules compare losses or gradients between steps, so their lesson must stay the same.
    lesson = practice.draw(plan.lesson_rows, rng, np.float64)
    return _repeat(rule(Objective.of(lesson, plan.hidden), weights.astype(np.float64)))


def _repeat(trainer: Rule) -> Epochs:
    while True:
        trainer.step()
        yield trainer.weights, trainer.loss


def _stream(
    practice: Practice, plan: Plan, rule: type[GradientDescent], weights: Reals, rng: np.random.Generator
) -> Epochs:
    """Small steps on freshly perturbed rows. A running mean of the weights evens out their noise."""
    coding = practice.coding
    # The loss is a mean over the outputs, but should be one over the columns, however many labels they have.
    rate = RATE * len(coding.output_columns) / int(coding.fills.sum())
    trainer = rule(Objective.of(practice.draw(BATCH_ROWS, rng, np.float32), plan.hidden), weights)
    mean, steps = weights.copy(), 0
    while True:
        lesson, losses = practice.draw(plan.lesson_rows, rng, np.float32), []
        for start in range(0, len(lesson), BATCH_ROWS):
            batch = lesson.take(slice(start, start + BATCH_ROWS))
            trainer.step_towards(Objective.of(batch, plan.hidden), rate, LONGEST_STEP)
            steps += 1
            mean += max(SMOOTHING, 8 / (steps + 8)) * (trainer.weights - mean)
            losses.append(trainer.loss)
        yield mean.copy(), np.mean(losses, axis=0)


def _gated_start(practice: Practice, hidden: int, rng: np.random.Generator) -> Floats:
    """A random network that answers with the column means, and in which numbers have two units of their own.

    One follows the number's observed values and the other tells whether it is -1. From purely random weights,
    most of the training would go into telling a gap from a very low value.
    """
    coding, shape = practice.coding, practice.coding.shape(hidden)
    inputs = practice.draw(256, rng, np.float64).inputs
    first = rng.normal(0, 0.5, (shape.inputs + 1, hidden))
    first[:-1] /= np.sqrt(max(np.mean(inputs**2, axis=0).sum(), 1))
    labels = coding.encoding.label_counts[coding.encoding.owners]
    numbers = np.flatnonzero(labels[coding.input_columns] == 0)
    for unit, row in enumerate(np.tile(numbers, 2)[: 3 * hidden // 4]):
        column = coding.input_columns[row]
        mean, deviation = coding.output_centre[column], coding.output_scale[column]
        slope, middle = (0.4 / deviation, mean - 1.25 * deviation) if unit < len(numbers) else (4, -0.5)
        first[:, unit] *= 0.1
        first[row, unit] = slope * coding.input_scale[column]
        first[-1, unit] = slope * (coding.input_centre[column] - middle)
    return join(first[None], np.zeros((1, hidden + 1, shape.outputs))).astype(np.float64)


def _hold_out(practice: Practice, plan: Plan, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Rows and columns of the cells that are no targets at first. They stay inputs for the other cells."""
    cells = np.flatnonzero(practice.taught)
    chosen = rng.choice(cells, min(int(HELD_SHARE * len(cells)), plan.quiz_rows), replace=False)
    return np.divmod(chosen, practice.taught.shape[1])


def _quiz_errors(coding: Coding, plan: Plan, weights: Reals, quiz: Lesson) -> Reals:
    """An error for each held-out cell, which grows only linearly far out, so that no outlier decides."""
    outputs = coding.shape(plan.hidden).forward(weights.astype(np.float32), quiz.inputs)[1][0]
    return np.sqrt(1 + np.vecdot((outputs - quiz.targets) ** 2, quiz.importance), dtype=np.float64)


def _errors(
    practice: Practice, plan: Plan, weights: Reals, quiz: Lesson, held: tuple[Ints, Ints]
) -> dict[str, tuple[float, float]]:
    coding, table, (rows, columns) = practice.coding, practice.table, held
    outputs = coding.shape(plan.hidden).forward(weights, quiz.inputs)[1][0]
    guesses = [coding.cells(values)[np.arange(len(rows)), columns] for values in (outputs, 0 * outputs)]
    misses = np.array(guesses) - table.cells[held]
    errors = {}
    for column in np.unique(columns).tolist():
        own, scale = misses[:, columns == column], coding.encoding.scale[column]
        nominal = table.attributes[column].is_nominal
        ours, plain = (
            (own != 0).mean(axis=1) if nominal else scale * np.sqrt(((own / scale) ** 2).mean(axis=1))
        )
        errors[table.names[column]] = float(ours), float(plain)
    return errors

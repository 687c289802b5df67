"""Training on an incomplete table: settings chosen from its size, and early stopping on held-out cells."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import cycle
from typing import NamedTuple

import numpy as np

from weka_impute.common import progress
from weka_impute.learners.blas import one_blas_thread
from weka_impute.neural.network import Objective, Reals, TrainingSet, join
from weka_impute.neural.perceptron import Coding, Perceptron
from weka_impute.neural.perturbation import Perturber
from weka_impute.neural.rules import RULES, GradientDescent, Rule, RuleName
from weka_impute.neural.training import check_memory
from weka_impute.table import Floats, Ints, Table

BATCH_ROWS = 256  # in one step of gd or gdm
FINISH = 0.25  # of the epochs so far, added with the held-out cells among the targets
_EPOCH_CELLS = 4_000_000
# Work is counted in weights times rows, so that the same table gets the same settings on any machine.
_WORK = 1.5e10
_WORK_PER_ROW = 7000  # what it takes to perturb a row
HELD_SHARE = 0.15
PATIENCE = 30  # epochs without a new best, on top of as many as the best took
DECAY_FACTORS = (1.0, 0.1, 3.0)  # the starts take turns at these factors on the weight penalty
# For the small steps of gd and gdm.
RATE = 1.6
LONGEST_STEP = 0.4
SMOOTHING = 0.01

Epochs = Iterator[tuple[Reals, Reals]]
"""Networks' weights and training losses, epoch after epoch."""


@dataclass(frozen=True)
class Hyperparameters:
    rule: RuleName
    hidden: int
    starts: int
    epochs: int  # at most, if it stops early
    stops_early: bool
    epoch_rows: int  # perturbed rows in an epoch
    validation_rows: int  # held-out cells, at most


def perturbation_rate(table: Table) -> float:
    """Hiding many cells keeps a small table from being learnt by heart, but a table with few gaps of its own
    is better served by rows that are nearly complete, like those to be filled.
    """
    by_size = np.clip(0.3 - 0.1 * np.log10(len(table) / 200), 0.1, 0.3)
    share = table.gaps.mean()
    return round(float(by_size * (min(1, 0.5 + 2 * share) if share else 1)), 3)


def choose_hyperparameters(
    perturber: Perturber,
    rule: RuleName | None = None,
    hidden: int | None = None,
    epochs: int | None = None,
    starts: int | None = None,
) -> Hyperparameters:
    """Keep the settings that are given and choose the others. Refuses a choice that would exhaust memory."""
    rows, ends = len(perturber), perturber.coding.shape(1)
    most_rows = max(BATCH_ROWS, _EPOCH_CELLS // max(ends.inputs, ends.outputs))
    # Small steps on fresh perturbations did best at every size measured, and need the least memory.
    rule = rule or "gdm"
    if issubclass(RULES[rule], GradientDescent):
        hidden, most_epochs = hidden or (64 if rows < 1000 else 128), 100
        work = (perturber.coding.shape(hidden).size + _WORK_PER_ROW) * most_epochs * (1 + FINISH)
        affordable = _WORK * np.clip(rows / 4000, 1, 5) / work
        epoch_rows = -(-int(min(24 * rows, affordable, most_rows)) // BATCH_ROWS) * BATCH_ROWS or BATCH_ROWS
        starts = starts or int(np.clip(affordable / epoch_rows, 1, 3))
        rows_at_once = BATCH_ROWS
    else:
        hidden = hidden or (int(np.clip(400 // (ends.inputs + 1), 5, 15)) if rule == "lm" else 32)
        most_epochs, starts = 100 if rule == "lm" else 300, starts or 3
        copies = 1 if perturber.is_monotone else 32
        epoch_rows = rows_at_once = min(copies * rows, 4096 if rule == "lm" else 16384, most_rows)
    check_memory(rule, perturber.coding.shape(hidden), rows_at_once, even=False)
    return Hyperparameters(
        rule, hidden, starts, epochs or most_epochs, epochs is None, epoch_rows, min(4000, most_rows)
    )


@dataclass(frozen=True, eq=False)
class Fit:
    perceptron: Perceptron
    losses: tuple[float, ...]  # on the training sets, after each epoch
    errors: dict[str, tuple[float, float]]  # on the held-out cells: the network's, and that of mean/mode


class _Checkpoint(NamedTuple):
    error: float  # on the held-out cells
    weights: Reals
    losses: list[float]
    decay_factor: float


def fit(perturber: Perturber, settings: Hyperparameters, seed: int) -> Fit:
    """Train each start, and keep the one that fills held-out cells best, from its best epoch.

    That network then trains a little longer, with the held-out cells among its targets. With a fixed
    number of epochs nothing is held out, and the start with the lowest loss is kept.
    """
    rng = np.random.default_rng(seed)
    with one_blas_thread():
        starts = [_gated_start(perturber, settings.hidden, rng) for _ in range(settings.starts)]
        held = _hold_out(perturber, settings, rng)
        if not settings.stops_early or not len(held[0]):
            runs = [_run(perturber, settings, start, settings.epochs, rng) for start in starts]
            weights, losses = min(runs, key=lambda run: run[1][-1])
            return Fit(perturber.coding.perceptron(weights[0], settings.hidden), tuple(losses), {})
        trainable = perturber.trainable.copy()
        trainable[held] = False
        validation = perturber.validation_set(*held, rng)
        checkpoints = [
            _run_until_best(
                replace(perturber, trainable=trainable, decay_factor=decay_factor),
                settings,
                start,
                validation,
                rng,
            )
            for start, decay_factor in zip(starts, cycle(DECAY_FACTORS))
        ]
        _, weights, losses, decay_factor = min(checkpoints, key=lambda checkpoint: checkpoint.error)
        errors = _errors(perturber, settings, weights, validation, held)
        finish = round(FINISH * len(losses))
        weights, last = _run(replace(perturber, decay_factor=decay_factor), settings, weights, finish, rng)
    return Fit(perturber.coding.perceptron(weights[0], settings.hidden), (*losses, *last), errors)


def _run(
    perturber: Perturber, settings: Hyperparameters, weights: Reals, count: int, rng: np.random.Generator
) -> tuple[Reals, list[float]]:
    losses, epochs = [], _epochs(perturber, settings, weights, rng)
    for epoch in range(count):
        weights, loss = next(epochs)
        losses.append(float(loss[0]))
        progress.report("Training the network", epoch + 1, count)
    return weights, losses


def _run_until_best(
    perturber: Perturber,
    settings: Hyperparameters,
    weights: Reals,
    validation: TrainingSet,
    rng: np.random.Generator,
) -> _Checkpoint:
    """The last epoch whose error on the validation set is within a standard error of the best.

    A small validation set is noisy, and the decay already holds the weights back, so in doubt it trains on.
    """
    lowest, lowest_epoch = _validation_errors(perturber.coding, settings, weights, validation), 0
    untrained = float(lowest.mean())
    kept = _Checkpoint(untrained, weights, [], perturber.decay_factor)
    losses, epochs = [], _epochs(perturber, settings, weights, rng)
    for epoch in range(1, settings.epochs + 1):
        weights, loss = next(epochs)
        losses.append(float(loss[0]))
        errors = _validation_errors(perturber.coding, settings, weights, validation)
        excess = errors - lowest
        if excess.mean() <= excess.std() / np.sqrt(len(excess)) and errors.mean() < untrained:
            kept = _Checkpoint(float(errors.mean()), weights, losses.copy(), perturber.decay_factor)
        if excess.mean() < 0:
            lowest, lowest_epoch = errors, epoch
        done = epoch >= 2 * lowest_epoch + PATIENCE
        progress.report("Finding the stopping point", settings.epochs if done else epoch, settings.epochs)
        if done:
            break
    return kept


def _epochs(
    perturber: Perturber, settings: Hyperparameters, weights: Reals, rng: np.random.Generator
) -> Epochs:
    rule = RULES[settings.rule]
    if issubclass(rule, GradientDescent):
        return _stream(perturber, settings, rule, weights.astype(np.float32), rng)
    # The other rules compare losses or gradients between steps, so their training set must stay the same.
    data = perturber.draw(settings.epoch_rows, rng, np.float64)
    return _repeat(rule(Objective.of(data, settings.hidden), weights.astype(np.float64)))


def _repeat(trainer: Rule) -> Epochs:
    while True:
        trainer.step()
        yield trainer.weights, trainer.loss


def _stream(
    perturber: Perturber,
    settings: Hyperparameters,
    rule: type[GradientDescent],
    weights: Reals,
    rng: np.random.Generator,
) -> Epochs:
    """Small steps on freshly perturbed rows. A running mean of the weights evens out their noise."""
    coding = perturber.coding
    # The loss is a mean over the outputs, but should be one over the columns, however many labels they have.
    rate = RATE * len(coding.output_columns) / int(coding.fills.sum())
    trainer = rule(Objective.of(perturber.draw(BATCH_ROWS, rng, np.float32), settings.hidden), weights)
    mean, steps = weights.copy(), 0
    while True:
        data, losses = perturber.draw(settings.epoch_rows, rng, np.float32), []
        for start in range(0, len(data), BATCH_ROWS):
            batch = data.take(slice(start, start + BATCH_ROWS))
            trainer.step_towards(Objective.of(batch, settings.hidden), rate, LONGEST_STEP)
            steps += 1
            mean += max(SMOOTHING, 8 / (steps + 8)) * (trainer.weights - mean)
            losses.append(trainer.loss)
        yield mean.copy(), np.mean(losses, axis=0)


def _gated_start(perturber: Perturber, hidden: int, rng: np.random.Generator) -> Floats:
    """A random network that answers with the column means, and in which numbers have two units of their own.

    One follows the number's observed values and the other tells whether it is -1. From purely random weights,
    most of the training would go into telling a gap from a very low value.
    """
    coding, shape = perturber.coding, perturber.coding.shape(hidden)
    inputs = perturber.draw(256, rng, np.float64).inputs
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


def _hold_out(perturber: Perturber, settings: Hyperparameters, rng: np.random.Generator) -> tuple[Ints, Ints]:
    """Rows and columns of the cells that are no targets at first. They stay inputs for the other cells."""
    cells = np.flatnonzero(perturber.trainable)
    chosen = rng.choice(cells, min(int(HELD_SHARE * len(cells)), settings.validation_rows), replace=False)
    return np.divmod(chosen, perturber.trainable.shape[1])


def _validation_errors(
    coding: Coding, settings: Hyperparameters, weights: Reals, validation: TrainingSet
) -> Reals:
    """An error for each held-out cell, which grows only linearly far out, so that no outlier decides."""
    outputs = coding.shape(settings.hidden).forward(weights.astype(np.float32), validation.inputs)[1][0]
    return np.sqrt(
        1 + np.vecdot((outputs - validation.targets) ** 2, validation.importance), dtype=np.float64
    )


def _errors(
    perturber: Perturber,
    settings: Hyperparameters,
    weights: Reals,
    validation: TrainingSet,
    held: tuple[Ints, Ints],
) -> dict[str, tuple[float, float]]:
    coding, table, (rows, columns) = perturber.coding, perturber.table, held
    outputs = coding.shape(settings.hidden).forward(weights, validation.inputs)[1][0]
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

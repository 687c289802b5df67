"""Training on fixed rows, keeping the best of several random starts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.learners.blas import one_blas_thread
from weka_impute.neural.network import Objective, Shape, TrainingSet, nguyen_widrow
from weka_impute.neural.perceptron import Coding, Perceptron
from weka_impute.neural.rules import RULES, RuleName
from weka_impute.table import Floats, Ints, Mask, Table

_MOST_BYTES = 2**30  # for one network
_BATCH_CELLS = 2**21  # networks train side by side while they stay in the processor's cache


@dataclass(frozen=True, eq=False)
class Exercise:
    """True rows, the same rows with more gaps, and the training set that the two make."""

    true: Table
    perturbed: Table
    coding: Coding
    data: TrainingSet
    origins: Ints | None = None  # where rows are copies of each other, the row that each comes from

    @classmethod
    def of(cls, true: Table, perturbed: Table | None = None, block: Mask | None = None) -> "Exercise":
        """The paper's protocol, for `perturbed` inputs or for a monotone `block` of columns.

        `true` may have gaps, but no empty column. Row weights count.
        """
        if perturbed is None:
            perturbed = true
        if block is not None:
            perturbed = perturbed.with_cells(np.where(block, np.nan, perturbed.cells))
        coding = Coding.paper(true, block)
        return cls(true, perturbed, coding, coding.training_set(true, perturbed))


@dataclass(frozen=True, eq=False)
class Trained:
    perceptron: Perceptron
    losses: tuple[float, ...]  # on the training set, after each epoch


def train(
    exercise: Exercise, rule: RuleName, hidden: int, epochs: int, starts: int = 5, seed: int = 0
) -> Trained:
    """The network with the lowest loss among `starts` runs from Nguyen-Widrow weights."""
    data = exercise.data
    check_memory(rule, data.shape(hidden), len(data), data.is_even)
    initial = initial_weights(data, hidden, starts, seed)
    with one_blas_thread():
        weights, losses = run(data, rule, hidden, initial, None, [epochs])
    best = losses[-1].argmin()
    return Trained(exercise.coding.perceptron(weights[0, best], hidden), tuple(losses[:, best].tolist()))


def initial_weights(data: TrainingSet, hidden: int, starts: int, seed: int) -> Floats:
    rng = np.random.default_rng([seed, hidden])
    return np.array([nguyen_widrow(data.shape(hidden), data.inputs, rng) for _ in range(starts)])


def run(
    data: TrainingSet, rule: RuleName, hidden: int, initial: Floats, rows: Mask | None, stops: Sequence[int]
) -> tuple[Floats, Floats]:
    """Train each network of `initial` on its own `rows` of the training set.

    Returns the weights after each number of epochs in `stops`, as (stops, networks, weights), and the loss
    after every epoch, as (epochs, networks).
    """
    weights, losses = np.empty((len(stops), *initial.shape)), np.empty((max(stops), len(initial)))
    size = batch_size(rule, data, hidden)
    for batch in (slice(start, start + size) for start in range(0, len(initial), size)):
        trainer = RULES[rule](
            Objective.of(data, hidden, None if rows is None else rows[batch]), initial[batch]
        )
        for epoch in range(max(stops)):
            trainer.step()
            losses[epoch, batch] = trainer.loss
            weights[np.equal(stops, epoch + 1), batch] = trainer.weights
    return weights, losses


def batch_size(rule: RuleName, data: TrainingSet, hidden: int) -> int:
    """How many networks to train in one array."""
    return max(1, _BATCH_CELLS // RULES[rule].cells(data.shape(hidden), len(data), data.is_even))


def check_memory(rule: RuleName, shape: Shape, rows: int, even: bool, flag: str = "--rule") -> None:
    """Refuse a network that the rule cannot train in a gigabyte."""
    needs = {name: 8 * RULES[name].cells(shape, rows, even) for name in RULES}
    if needs[rule] > _MOST_BYTES:
        lighter = ", ".join(name for name in RULES if needs[name] <= _MOST_BYTES)
        other_rule = f"choose a lighter {flag} ({lighter}), " if lighter else ""
        raise ImputeError(
            f"the rule {rule} would need {needs[rule] / 2**30:.1f} GB for {shape.inputs} inputs, "
            f"{shape.hidden} hidden units and {rows} rows: {other_rule}use fewer hidden units, "
            "or leave columns with many labels out with --ignore"
        )

"""What every kind of rule can do."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column
from weka_impute.table import Floats, Mask

Deduction = tuple[int, Floats]  # a column, and a value or NaN for each row


class LeftOut(NamedTuple):
    """Training cells that are hidden, and that a rule must not remember."""

    column: int
    values: Floats


class Guesses(NamedTuple):
    values: Cells
    errors: Cells  # a number's standard error, or the probability that a label is wrong
    plausible: bool


def label_costs(errors: Floats) -> Floats:
    """The log of the odds of a guessed label against one other."""
    errors = errors.clip(1e-3, 0.95)
    return np.log(0.5 + 1.5 * (1 - errors) / errors).clip(0.05)


@dataclass(frozen=True, eq=False)
class Rule:
    """A relation between the cells of a row. In the `cells` that it is given, NaN is a cell not yet known."""

    columns: tuple[Column, ...]
    text: str = field(default="", kw_only=True)  # as a user would write it; empty if others imply it
    constrains: bool = field(default=True, kw_only=True)  # else it deduces cells, but moves no guess
    stated: bool = field(default=False, kw_only=True)

    @cached_property
    def positions(self) -> set[int]:
        return {column.at for column in self.columns}

    @property
    def computes(self) -> bool:
        """Whether it deduces by arithmetic, and so may give values that the column has never held."""
        return False

    @property
    def holds_for_means(self) -> bool:
        """Whether an average of rows that obey it obeys it too, or nearly."""
        return False

    @property
    def is_firm(self) -> bool:
        """Whether a guess must obey it however far it has to move."""
        return True

    def broken(self, cells: Cells) -> Mask:
        """The rows whose known cells contradict the rule."""
        raise NotImplementedError

    def deduce(self, cells: Cells, left_out: LeftOut | None = None) -> Iterator[Deduction]:
        """What follows from the known cells. Only values at cells that are not known are used."""
        raise NotImplementedError

    def choose(self, cells: Cells, guesses: Guesses) -> None:
        """Make the guesses agree where the rule leaves a choice between a few ways to complete a row."""

    def limits(self, cells: Cells, column: Column) -> Iterator[Floats | float]:
        """Values of a number column at which the rule starts or ceases to hold."""
        yield from ()

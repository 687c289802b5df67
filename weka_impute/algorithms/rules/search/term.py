"""The pieces of which found formulas are sums or products."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from weka_impute.algorithms.rules.column import Cells, Column
from weka_impute.algorithms.rules.polynomial import Polynomial
from weka_impute.table import Floats

# How each is written, and how it is computed: from arrays, or from polynomials with `one` as their 1.
SUMMANDS: dict[str, Callable[..., Any]] = {
    "{} * {}": lambda one, a, b: a * b,
    "{} / {}": lambda one, a, b: a * b**-1,
    "{} * {} * {}": lambda one, a, b, c: a * b * c,
}
FACTORS: dict[str, Callable[..., Any]] = {
    "({} + {})": lambda one, a, b: a + b,
    "({} - {})": lambda one, a, b: a - b,
    "(1 - {})": lambda one, a: one - a,
    "(1 + {})": lambda one, a: one + a,
    "(100 - {})": lambda one, a: one * 100.0 - a,
    "(100 + {})": lambda one, a: one * 100.0 + a,
}
PLAIN, LOG, LOG10, CLOCK = "{}", "log({})", "log10({})", "clock({})"


@dataclass(frozen=True)
class Term:
    columns: tuple[Column, ...]
    shape: str = PLAIN

    def __str__(self) -> str:
        return self.shape.format(*self.columns)

    @cached_property
    def formula(self) -> Polynomial:
        """With dates in days."""
        if compound := (SUMMANDS | FACTORS).get(self.shape):
            return compound(Polynomial.number(1), *(Polynomial.column(column.at) for column in self.columns))
        return Polynomial.column(self.columns[0].at, self.shape.removesuffix(PLAIN).removesuffix("({})"))

    def values(self, cells: Cells) -> Floats:
        return self.formula({column.at: cells[column.at] / column.unit for column in self.columns})

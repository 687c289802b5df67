"""Sums of products of columns: the one form of every formula, found or stated."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column
from weka_impute.table import DAY, Floats

MINUTES_A_DAY = 1440

# Each function, its inverse and its derivative. `clock` turns a time written as hhmm into minutes.
FUNCTIONS: dict[str, tuple[Callable[[Any], Any], ...]] = {
    "": (lambda x: x, lambda y: y, lambda x: 1.0),
    "log": (np.log, np.exp, lambda x: 1 / x),
    "log10": (np.log10, lambda y: 10.0**y, lambda x: 1 / (x * np.log(10))),
    "clock": (
        lambda x: x - 40 * (x // 100),
        lambda y: y % MINUTES_A_DAY + 40 * (y % MINUTES_A_DAY // 60),
        lambda x: 1.0,
    ),
}


class Factor(NamedTuple):
    column: int
    function: str = ""
    power: float = 1.0

    def __call__(self, cells: Cells) -> Floats:
        return _power(FUNCTIONS[self.function][0](cells[self.column]), self.power)

    def slope(self, cells: Cells) -> Floats | float:
        function, _, derivative = FUNCTIONS[self.function]
        values = cells[self.column]
        inner = derivative(values)
        return inner if self.power == 1 else inner * self.power * _power(function(values), self.power - 1)


Product = tuple[Factor, ...]


@dataclass(frozen=True)
class Polynomial:
    """Each term is a product of factors with its coefficient. Every row is computed on its own.

    >>> price, count, net = map(Polynomial.column, range(3))
    >>> cells = {0: np.array([2.5]), 1: np.array([np.nan]), 2: np.array([10.0])}
    >>> (price * count - net).solve(cells, 1).tolist()
    [4.0]
    """

    terms: tuple[tuple[Product, float], ...] = ()

    @classmethod
    def number(cls, value: float) -> "Polynomial":
        return cls.summing([((), value)])

    @classmethod
    def column(cls, at: int, function: str = "") -> "Polynomial":
        return cls((((Factor(at, function),), 1.0),))

    @classmethod
    def summing(cls, terms: Iterable[tuple[Product, float]]) -> "Polynomial":
        sums: dict[Product, float] = {}
        for product, coefficient in terms:
            sums[product] = sums.get(product, 0.0) + float(coefficient)
        return cls(tuple(term for term in sums.items() if term[1]))

    def __add__(self, other: "Polynomial") -> "Polynomial":
        return self.summing(self.terms + other.terms)

    def __sub__(self, other: "Polynomial") -> "Polynomial":
        return self + other * -1.0

    def __mul__(self, other: "Polynomial | float") -> "Polynomial":
        other = other if isinstance(other, Polynomial) else self.number(other)
        return self.summing((_merged(a + b), c * d) for a, c in self.terms for b, d in other.terms)

    def __pow__(self, power: float) -> "Polynomial":
        """A positive power, which must be whole if there are several terms."""
        if len(self.terms) > 1:
            return self if power == 1 else self * self ** (power - 1)
        return self.summing(
            (tuple(factor._replace(power=factor.power * power) for factor in product), coefficient**power)
            for product, coefficient in self.terms
        )

    @cached_property
    def factors(self) -> dict[int, set[Factor]]:
        """The forms in which each column occurs."""
        found: dict[int, set[Factor]] = {}
        for product, _ in self.terms:
            for factor in product:
                found.setdefault(factor.column, set()).add(factor)
        return found

    @cached_property
    def is_linear(self) -> bool:
        return all(not product or product == (Factor(product[0].column),) for product, _ in self.terms)

    @cached_property
    def has_clock(self) -> bool:
        return any(factor.function == "clock" for forms in self.factors.values() for factor in forms)

    def __call__(self, cells: Cells) -> Floats:
        return _total(self.terms, cells)

    def magnitude(self, cells: Cells) -> Floats:
        """The sum of the terms' sizes, to which the error of the arithmetic is proportional."""
        return sum(np.abs(_total([term], cells)) for term in self.terms)  # type: ignore[return-value]

    def slope(self, cells: Cells, column: int) -> Floats:
        parts = (
            _total(self._beside(form), cells) * form.slope(cells) for form in sorted(self.factors[column])
        )
        return sum(parts)  # type: ignore[return-value]

    def solve(self, cells: Cells, column: int) -> Floats:
        """The column's values that make the sum zero; NaN if it occurs in two forms, such as x and x**2."""
        form, *others = self.factors[column]
        rest = _total([term for term in self.terms if form not in term[0]], cells) if not others else np.nan
        value = np.zeros(len(cells[column])) - rest / np.asarray(_total(self._beside(form), cells))
        return FUNCTIONS[form.function][1](_power(value, 1 / form.power))

    def _beside(self, form: Factor) -> list[tuple[Product, float]]:
        """The terms that have this factor, without it."""
        return [(tuple(f for f in product if f != form), c) for product, c in self.terms if form in product]


def in_cells(formula: Polynomial, columns: Sequence[Column]) -> Polynomial:
    """A formula in days as one in the cells' milliseconds. It is scaled up, so that dates stay exact."""
    dates = {column.at for column in columns if column.is_date}
    if not dates:
        return formula
    powers = [sum(f.power for f in product if f.column in dates) for product, _ in formula.terms]
    terms = [
        (product, c * DAY ** (1 - power)) for (product, c), power in zip(formula.terms, powers, strict=True)
    ]
    return Polynomial.summing((p, round(c) if abs(c - round(c)) < 1e-15 * abs(c) else c) for p, c in terms)


def _total(terms: Iterable[tuple[Product, float]], cells: Cells) -> Floats:
    total = 0.0
    for product, term in terms:
        for factor in product:
            term = term * factor(cells)  # type: ignore[assignment]
        total = total + term
    return total  # type: ignore[return-value]


def _merged(product: Product) -> Product:
    powers: dict[tuple[int, str], float] = {}
    for column, function, power in product:
        powers[column, function] = powers.get((column, function), 0.0) + power
    return tuple(Factor(*base, power) for base, power in sorted(powers.items()))


def _power(values: Floats, power: float) -> Floats:
    return values if power == 1 else values**power

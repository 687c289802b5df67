"""Formulas, orders, bounds and conditions. Each is a clause: tests of which at least one must hold."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from weka_impute.algorithms.rules.column import Cells, Column, Rows
from weka_impute.algorithms.rules.polynomial import MINUTES_A_DAY, Polynomial
from weka_impute.algorithms.rules.rule import Deduction, LeftOut, Rule
from weka_impute.table import Floats, Mask

_ARITHMETIC = 4e-15  # the relative error of a sum of products
_PRECISE = 0.02  # of a column's spread: a formula that leaves a cell more room only narrows it

Sign = Literal["=", "!=", ">=", ">"]


@dataclass(frozen=True)
class Among:
    """A cell is one of some values, or none of them."""

    column: Column
    values: frozenset[float]
    wanted: bool = True

    @classmethod
    def of(cls, column: Column, values: set[float], wanted: bool = True) -> "Among":
        """With two labels, "not this" is "that", from which the cell follows."""
        levels = column.levels
        if not wanted and levels is not None and (column.is_label or len(levels) == 2):
            others = set(levels.tolist()) - values
            if len(others) == 1 and len(levels) > 1:
                return cls(column, frozenset(others))
        return cls(column, frozenset(values), wanted)

    @property
    def columns(self) -> tuple[Column, ...]:
        return (self.column,)

    def negated(self) -> "Among":
        return self.of(self.column, set(self.values), not self.wanted)

    def fails(self, cells: Cells) -> Mask:
        values = cells[self.column.at]
        inside = values == min(self.values) if len(self.values) == 1 else np.isin(values, list(self.values))
        return (inside != self.wanted) & ~np.isnan(values)

    def deduce(self, cells: Cells, where: Mask | bool) -> Iterator[Deduction]:
        if self.wanted and len(self.values) == 1:
            yield self.column.at, np.where(where & np.isnan(cells[self.column.at]), min(self.values), np.nan)

    def limits(self, cells: Cells, column: Column) -> Iterator[Floats | float]:
        yield from sorted(self.values)


@dataclass(frozen=True)
class Comparison:
    """`formula sign 0`. An equation holds up to the rounding of the columns in `rounded`."""

    columns: tuple[Column, ...]
    formula: Polynomial
    sign: Sign
    rounded: tuple[Column, ...] = ()
    # Columns in which 0 stands for unknown, so that the equation says nothing in those rows.
    unknown_at_zero: tuple[Column, ...] = ()
    never_solved: tuple[Column, ...] = ()  # those of them that are often 0
    has_exceptions: bool = False  # so a value that looks wrong more likely comes from a typing error

    @property
    def is_plain_order(self) -> bool:
        """Such as `end >= start` or `age > 0`."""
        return self.sign in (">=", ">") and len(self.formula.terms) <= 2 and self.formula.is_linear

    def negated(self) -> "Comparison":
        if self.sign in ("=", "!="):
            return replace(self, sign="=" if self.sign == "!=" else "!=")
        return replace(self, formula=self.formula * -1.0, sign=">" if self.sign == ">=" else ">=")

    def residual(self, cells: Cells) -> Floats:
        values = self.formula(cells)
        for column in self.unknown_at_zero:
            values = np.where(cells[column.at] == 0, np.nan, values)
        return _wrapped(values, 0.0, MINUTES_A_DAY) if self.formula.has_clock else values

    def tolerance(self, cells: Cells) -> Floats:
        if self.is_plain_order:
            return np.zeros(1)  # it holds to the last bit
        noise = max(_ARITHMETIC, *(column.support.noise for column in self.columns))
        arithmetic = 2 * noise * self.formula.magnitude(cells)
        return sum((self.room(cells, column) for column in self.rounded), arithmetic)

    def room(self, cells: Cells, column: Column) -> Floats:
        """How far the rounding of a column can move the formula."""
        return np.abs(self.formula.slope(cells, column.at)) * column.support.rounding_error(cells[column.at])

    def fails(self, cells: Cells) -> Mask:
        residual, tolerance = self.residual(cells), self.tolerance(cells)
        if self.sign in (">=", ">"):
            return residual < -tolerance if self.sign == ">=" else residual <= tolerance
        return np.abs(residual) > tolerance if self.sign == "=" else np.abs(residual) <= tolerance

    def deduce(self, cells: Cells, where: Mask | bool) -> Iterator[Deduction]:
        if self.sign != "=":
            return
        gaps = [np.isnan(cells[column.at]) for column in self.columns]
        solvable = where & (sum(gaps) == 1)
        for column in self.unknown_at_zero:
            solvable &= cells[column.at] != 0
        for column, gap in zip(self.columns, gaps, strict=True):
            if column not in self.never_solved and len(rows := np.flatnonzero(solvable & gap)):
                values = np.full(len(gap), np.nan)
                values[rows] = self._solved(Rows(cells, rows), column)
                yield column.at, values

    def limits(self, cells: Cells, column: Column) -> Iterator[Floats | float]:
        yield self.formula.solve(cells, column.at)

    def _solved(self, cells: Cells, column: Column) -> Floats:
        """The column's values where they are pinned down, as the column would record them."""
        support, form = column.support, min(self.formula.factors[column.at])
        exact = cells[column.at] = self.formula.solve(cells, column.at)
        if form.power % 2 == 0 and support.low < 0:
            return np.full(len(exact), np.nan)  # the root has two signs
        slope = np.abs(self.formula.slope(cells, column.at))
        if self.formula.has_clock and not form.function:
            exact = cells[column.at] = _wrapped(
                exact, (support.low + support.high) / 2, MINUTES_A_DAY / slope
            )
        room = self.tolerance(cells) / slope
        inside = exact.clip(support.low, support.high)
        values = exact
        for nicer in (support.round(exact), support.snap(inside)):
            better = np.abs(nicer - exact) <= room
            values = np.where(better, nicer, values)
        precise = np.maximum(_PRECISE * column.spread, 2.02 * support.rounding_error(exact))
        usable = np.isfinite(exact + room) & (room <= precise)
        if self.has_exceptions:
            usable &= (values == support.round(values)) & ((values >= 0) | (support.low < 0))
            others = [c.support.is_beyond(cells[c.at]) for c in self.columns if c is not column]
            usable &= ~support.is_beyond(values, by=1) | np.logical_or.reduce(others)
        return np.where(usable, values, np.nan)


def calibrated(equation: Comparison, cells: Cells, leeway: int = 0) -> tuple[Comparison, Mask]:
    """The equation with as little rounding allowed as the rows call for, and the rows that then break it.

    It may be exact, or one column may have been computed and rounded, or all may have been rounded later.
    """
    residuals, exact = np.abs(equation.residual(cells)), replace(equation, rounded=()).tolerance(cells)
    rooms = {column: equation.room(cells, column) for column in equation.columns if column.support.is_rounded}
    inexact = tuple(column for column in rooms if not column.is_exact)
    fractional = tuple(column for column in inexact if not column.support.is_whole)
    tiers = list(dict.fromkeys([(), *((column,) for column in rooms), fractional, inexact]))
    tolerances = [exact + sum(rooms[column] for column in tier) for tier in tiers]
    broken = [(residuals > tolerance) | np.isinf(residuals) for tolerance in tolerances]
    counts = np.array([rows.sum() for rows in broken])
    fitting = np.flatnonzero(counts <= counts.min() + leeway + 0.02 * (~np.isnan(residuals)).sum())
    best = min(fitting, key=lambda at: np.nansum(np.sqrt(tolerances[at])))
    return replace(equation, rounded=tiers[best], has_exceptions=bool(counts[best])), broken[best]


Test = Among | Comparison


@dataclass(frozen=True, eq=False)
class Clause(Rule):
    """At least one of the tests holds: "B if A" is "not A, or B". Where all others fail, the last must."""

    tests: tuple[Test, ...]

    @classmethod
    def of(cls, *tests: Test, text: str = "", stated: bool = False) -> "Clause":
        columns = tuple(dict.fromkeys(column for test in tests for column in test.columns))
        return cls(columns, tests, text=text, stated=stated)

    @property
    def computes(self) -> bool:
        return any(isinstance(test, Comparison) and test.sign == "=" for test in self.tests)

    @property
    def holds_for_means(self) -> bool:
        return len(self.tests) == 1

    @property
    def is_firm(self) -> bool:
        return not any(isinstance(test, Comparison) and test.has_exceptions for test in self.tests)

    def binding(self, cells: Cells) -> Iterator[tuple[Test, Mask | bool]]:
        """Each test, with the rows in which it is the only one left."""
        if len(self.tests) == 1:
            yield self.tests[0], True
            return
        failures = [test.fails(cells) for test in self.tests]
        all_but_one = sum(failures) == len(failures) - 1
        for test, failed in zip(self.tests, failures, strict=True):
            yield test, all_but_one & ~failed

    def broken(self, cells: Cells) -> Mask:
        return np.logical_and.reduce([test.fails(cells) for test in self.tests])

    def deduce(self, cells: Cells, left_out: LeftOut | None = None) -> Iterator[Deduction]:
        for test, where in self.binding(cells):
            yield from test.deduce(cells, where)

    def limits(self, cells: Cells, column: Column) -> Iterator[Floats | float]:
        for test in self.tests:
            if column in test.columns:
                yield from test.limits(cells, column)


def _wrapped(values: Floats, centre: float, period: Floats | float) -> Floats:
    return values - period * np.rint((values - centre) / period)

"""The short numbers that people write in formulas."""

import math
from typing import NamedTuple

from weka_impute.algorithms.rules.column import number_text

_FRACTIONS, _YEAR = (6, 7, 9, 12), 365.25


class Coefficient(NamedTuple):
    length: float  # how much it takes to write; 0 for 1
    above: float
    below: float = 1.0

    @property
    def value(self) -> float:
        return self.above / self.below

    def times(self, text: str) -> str:
        """Without the sign."""
        front = "" if abs(self.above) == 1 and text else number_text(abs(self.above)) + " * " * bool(text)
        return front + text + ("" if self.below == 1 else f" / {number_text(self.below)}")


def simplest(value: float, slack: float, fractions: bool = True) -> Coefficient:
    """The number within `slack` of the value that is shortest to write.

    >>> [simplest(value, 1e-4).times("x") for value in (0.17002, 0.55556, 0.016667, 1.00001)]
    ['0.17 * x', 'x / 1.8', 'x / 60', 'x']
    """
    sign, size = math.copysign(1, value), abs(value)
    for digits in range(1, 17):
        decimal = float(f"{size:.{digits}g}")
        options = [Coefficient(0 if decimal == 1 else digits, sign * decimal)]
        if fractions and 1e-7 < size < 1:
            inverse = Coefficient(digits + 0.25, sign, float(f"{1 / size:.{digits}g}"))
            options.insert(0 if inverse.below % 1 == 0 and size < 0.1 else 1, inverse)
        if fractions and digits == 2 and size < 4:
            options = [Coefficient(2, sign * round(size * 3), 3), Coefficient(2, sign, _YEAR), *options]
            options += [Coefficient(2.5, sign * round(size * below), below) for below in _FRACTIONS]
        for option in options:
            if abs(option.value - value) <= slack and option.below:
                return option
    return Coefficient(17, value)


def simplest_together(values: list[float], slack: list[float]) -> list[Coefficient]:
    """A vague coefficient takes the size of a more precise one if it can, as the two dates of an age do."""
    result = [simplest(*pair) for pair in zip(values, slack, strict=True)]
    for at, value in enumerate(values):
        for other in sorted(range(len(values)), key=slack.__getitem__):
            if result[at].length and slack[other] < slack[at] >= abs(abs(result[other].value) - abs(value)):
                result[at] = result[other]._replace(above=math.copysign(result[other].above, value))
                break
    return result

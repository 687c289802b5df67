"""What the readers of numbers, dates and labels share: the file's habits, and their verdict."""

from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np

from weka_impute.errors import ImputeError
from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.delimited.cells import Cells
from weka_impute.io.delimited.dates import DateStyle
from weka_impute.io.delimited.numbers import NumberStyle
from weka_impute.table import Attribute, Ints


@dataclass
class Habits:
    """How a file writes things, as the options say or its unmistakable columns show."""

    marks: set[str] = field(default_factory=set)
    date_orders: set[str] = field(default_factory=set)
    gap_markers: set[str] = field(default_factory=set)
    quotes_text: bool = False  # quotes set text apart from numbers and gaps
    mark_given: str | None = None
    order_given: str | None = None
    complete: bool = False  # every column has had its say


@dataclass(frozen=True, eq=False)
class Typed:
    attribute: Attribute
    style: NumberStyle | DateStyle | None = None
    nanoseconds: Ints | None = None


class Undecided(ImputeError):
    """The column can be read in two ways; another column may yet tell which."""


def some(texts: arrays.Texts, looks_right: Callable[[str], bool]) -> bool:
    """Whether any of a few texts from all over the column looks right."""
    return any(
        map(looks_right, arrays.take(texts, np.arange(0, len(texts), len(texts) // 24 + 1)).to_pylist())
    )


def stray(cells: Cells, row: int, expected: str) -> ImputeError:
    as_labels = (
        "" if cells.wishes.kind else f", or read the column as labels with --type {cells.flag('nominal')}"
    )
    header = ". If the names are on another line, give --header-line" if row == 0 else ""
    why = (
        "as --type says"
        if cells.wishes.type
        else "as it was when fitted"
        if cells.wishes.like
        else "like the others"
    )
    return ImputeError(
        f"{cells.quote(row)} is not {expected} {why}. Correct it, name it as a gap with "
        f"--na {cells.flag(cells.text(row))}{as_labels}{header}"
    )

"""How users name columns: by name, by position, or with one of WEKA's ranges."""

import difflib
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any

import numpy as np

from weka_impute.common.wording import listed
from weka_impute.errors import ImputeError
from weka_impute.options import option
from weka_impute.table import Table

Columns = str | Sequence[str | int]
"""Text such as `age,3-5,last` (numbers start at 1), or a list of names and positions (these start at 0)."""

_END = r"(first|last|[0-9]{1,9})"
_MOST_SEARCHED, _AT_EITHER_END = 1200, 300


def searched_columns(width: int) -> list[int]:
    """All, or of very many those at the two ends, where the columns that describe the rows stand."""
    if width <= _MOST_SEARCHED:
        return list(range(width))
    return [*range(_AT_EITHER_END), *range(width - _AT_EITHER_END, width)]


def find_column(column: str | int, names: Sequence[str]) -> int:
    """The position of one column. A column's own name wins over `first`, `last` and a number."""
    text = str(column)
    if isinstance(column, bool | np.bool_) and text not in names:
        raise ImputeError(f"{text} is no column: give names or positions, not a mask")
    if isinstance(column, Integral):
        if -len(names) <= int(column) < len(names):
            return int(column) % len(names)
        if text not in names:  # as a year may be, in a frame
            raise ImputeError(f"there is no column at position {column}: use 0 to {len(names) - 1}")
    if text in names:
        return names.index(text)
    if re.fullmatch(_END, text.lower()):
        number = {"first": 1, "last": len(names)}.get(text.lower()) or int(text)
        if not 1 <= number <= len(names):
            raise ImputeError(f"there is no column {text}: use 1 to {len(names)}")
        return number - 1
    by_case = {name.casefold(): name for name in names}
    close = difflib.get_close_matches(text.casefold(), by_case, n=1)
    remedy = f"did you mean {by_case[close[0]]!r}?" if close else f"the columns are {listed(names, 12)}"
    raise ImputeError(f"there is no column {text!r}: {remedy}")


def find_columns(columns: Columns | int, names: Sequence[str]) -> list[int]:
    """Positions in the order written, repeats included.

    >>> find_columns("4,2-1,b", ["a", "b", "c", "d"])
    [3, 0, 1, 1]
    """
    if not isinstance(columns, str):
        return [find_column(one, names) for one in (columns if isinstance(columns, Iterable) else [columns])]
    if columns in names:
        return [names.index(columns)]
    found: list[int] = []
    for item in filter(None, map(str.strip, columns.split(","))):
        if item not in names and (span := re.fullmatch(f"{_END}-{_END}", item.lower())):
            low, high = sorted(find_column(end, [""] * len(names)) for end in span.groups())
            found.extend(range(low, high + 1))
        else:
            found.append(find_column(item, names))
    return found


def with_class(table: Table, column: str | int | None) -> Table:
    """The table with this column as its class. With `none` it has none, and with None it keeps its own."""
    if column is None:
        return table
    is_none = str(column).lower() == "none" and column not in table.names
    return replace(table, class_index=None if is_none else find_column(column, table.names))


def class_option(treatment: str) -> Any:
    """Declare `class_column`; `treatment` says how the class differs from other columns."""
    return option(
        default=None,
        role="column",
        cli="--class",
        help=f"The class, which {treatment}: a name, first, last or none. "
        "By default the last column of an ARFF file, and no column of any other format.",
    )

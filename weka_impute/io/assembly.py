"""Builds a Table column by column, and keeps the digits that its cells cannot hold."""

from dataclasses import dataclass
from decimal import Decimal
from numbers import Integral
from typing import Any

import numpy as np

from weka_impute.io.values import EXACT_LIMIT, Values, has_long_integers, is_gap, is_number
from weka_impute.table import Attribute, Floats, Ints, Source, Table


@dataclass(frozen=True, eq=False)
class ExactNumbers(Source):
    """A table's `source`: the columns whose numbers float64 may have rounded."""

    columns: dict[str, Values]

    def exact_text(self, name: str) -> tuple[Ints, list[str]] | None:
        """The rows of this column that lost digits, and their numbers in full."""
        values = self.columns[name].tolist() if name in self.columns else []
        lost = {row: str(value) for row, value in enumerate(values) if _loses_digits(value)}
        return (np.array(list(lost)), list(lost.values())) if lost else None


def _loses_digits(value: Any) -> bool:
    if isinstance(value, Decimal):
        return not is_gap(value) and Decimal(repr(float(value))) != value
    return isinstance(value, Integral) and abs(int(value)) >= EXACT_LIMIT


class Assembly:
    def __init__(self, rows: int, columns: int) -> None:
        self._cells = np.empty((rows, columns), order="F")
        self._attributes: list[Attribute] = []
        self._exact: dict[str, Values] = {}

    def add(self, attribute: Attribute, cells: Floats, values: Values | None = None) -> None:
        """Append a column; `values` are those that the cells were made from."""
        self._cells[:, len(self._attributes)] = cells
        self._attributes.append(attribute)
        if (
            values is not None
            and is_number(attribute)
            and (values.dtype == object or has_long_integers(values))
        ):
            self._exact[attribute.name] = values

    def table(self, relation: str = "data") -> Table:
        source = ExactNumbers(self._exact) if self._exact else Source()
        return Table(self._cells, tuple(self._attributes), relation=relation, source=source)

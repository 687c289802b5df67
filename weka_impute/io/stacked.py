"""All draws in one long table, as R's mice and Stata's mi read them."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from weka_impute.common.recoding import label_codes, recode
from weka_impute.errors import ImputeError
from weka_impute.io import containers, sources
from weka_impute.io.named_gaps import with_named_gaps
from weka_impute.table import Attribute, Ints, Source, Table

_DRAW, _ROW = ".imp", ".id"


def stack_draws(data: Any, draws: Iterable[Any]) -> Any:
    """`data` with its gaps, and below it each draw. A Table gives a Table, and all else a pandas frame.

    Two columns come first: `.imp` is 0 for `data` and then the number of the draw, and `.id` numbers the rows
    from 1. Columns that only the draws have, such as indicators, are left out. A cell that the draws have
    replaced, as they do those of `na_values`, is a gap in `data` too.

    >>> stack_draws([[1.0], [None]], [[[1.0], [2.0]]]).to_numpy().tolist()
    [[0, 1, 1.0], [0, 2, nan], [1, 1, 1.0], [1, 2, 2.0]]
    """
    table = containers.to_table(data)
    if taken := {_DRAW, _ROW} & set(table.names):
        raise ImputeError(f"cannot stack a table that has a column {min(taken)!r}: rename it")
    draws = list(draws)
    drawn = list(map(containers.to_table, draws))
    if any(len(copy) != len(table) or not set(table.names) <= set(copy.names) for copy in drawn):
        raise ImputeError("a draw lacks rows or columns of the data: give the table that was drawn for")
    table = reduce(with_named_gaps, drawn, table)
    numbers = np.indices((len(drawn) + 1, len(table))).reshape(2, -1) + np.array([[0], [1]])
    if containers.is_frame(data):
        import pandas as pd

        frame = pd.concat([data.mask(table.gaps), *(copy[data.columns] for copy in draws)])
        frame = frame.reset_index(drop=not any(data.index.names))
        frame.insert(0, _ROW, numbers[1])
        frame.insert(0, _DRAW, numbers[0])
        return frame
    stacked = _stack_tables([table, *drawn], numbers)
    return stacked if isinstance(data, Table) else containers.to_frame(stacked)


def _stack_tables(tables: list[Table], numbers: Ints) -> Table:
    first, attributes, columns = tables[0], [], []
    for name in first.names:
        parts = [(table.attributes[at := table.names.index(name)], table.cells[:, at]) for table in tables]
        labels = tuple(dict.fromkeys(label for attribute, _ in parts for label in attribute.labels))
        attributes.append(replace(parts[-1][0], labels=labels))
        columns.append(
            np.concatenate([recode(v, label_codes(a.labels, labels)) if labels else v for a, v in parts])
        )
    return Table(
        np.column_stack([*numbers, *columns]),
        (Attribute(_DRAW, integer=True), Attribute(_ROW, integer=True), *attributes),
        None if first.weights is None else np.tile(first.weights, len(tables)),
        None if first.class_index is None else first.class_index + 2,
        first.relation,
        source=_Repeated(
            format=first.source.format, status=first.source.status, table=first, n_copies=len(tables)
        ),
    )


@dataclass(frozen=True, eq=False, kw_only=True)
class _Repeated(Source):
    """Tells a writer, for every copy, which cells were gaps and the digits that float64 cannot hold."""

    table: Table
    n_copies: int

    def check_conversion(self) -> None:
        self.table.source.check_conversion()

    def gap_rows(self, name: str) -> Ints:
        return self._in_every_copy(self.table.source.gap_rows(name))

    def exact_text(self, name: str) -> tuple[Ints, list[str]] | None:
        if name not in self.table.names:
            return None
        rows, texts = sources.exact_cells(self.table, self.table.names.index(name))
        return self._in_every_copy(rows), texts * self.n_copies

    def nanoseconds(self, name: str) -> Ints:
        return np.tile(sources.nanoseconds(self.table, self.table.names.index(name)), self.n_copies)

    def _in_every_copy(self, rows: Ints) -> Ints:
        return (len(self.table) * np.arange(self.n_copies)[:, None] + rows).ravel()

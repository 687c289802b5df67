"""What is kept of a delimited file so that it can be written back with only its gaps replaced."""

from dataclasses import dataclass

import numpy as np

from weka_impute.io.delimited import numbers
from weka_impute.io.delimited.evidence import Typed
from weka_impute.io.delimited.layout import Layout
from weka_impute.io.delimited.numbers import NumberStyle
from weka_impute.io.sources import TableSource
from weka_impute.table import Ints


@dataclass(frozen=True, eq=False)
class DelimitedSource(TableSource):
    layout: Layout
    columns: list[Typed]
    codec: str
    byte_order_mark: bool
    final_line_end: bool
    decimal_mark: str  # for a column that does not show its own
    named_tsv: bool  # its tabs come with its ending, so a .csv does not inherit them

    @property
    def format(self) -> str:
        return "tsv" if self.named_tsv else "csv"

    def exact_text(self, name: str) -> tuple[Ints, list[str]] | None:
        """The rows and texts of a numeric column's cells that float64 cannot hold."""
        position = self.positions.get(name)
        if position is None or not isinstance(style := self.columns[position].style, NumberStyle):
            return None
        spans = self.layout.grid.content(position)[0]
        rows = np.flatnonzero((spans.ends - spans.starts > 15) & ~np.isnan(self.table.cells[:, position]))
        if not len(rows):
            return None
        readings = numbers.readings(spans[rows].texts())
        long, texts = numbers.inexact(max(readings, key=lambda reading: reading.style.mark == style.mark))
        return (rows[long], texts) if texts else None

    def nanoseconds(self, name: str) -> Ints | None:
        """What a date column's cells have beyond their milliseconds."""
        return self.columns[self.positions[name]].nanoseconds if name in self.positions else None

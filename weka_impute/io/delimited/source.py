"""What is kept of a delimited file so that it can be written back with only its gaps replaced."""

import codecs
from dataclasses import dataclass

import numpy as np

from weka_impute.io.delimited import numbers
from weka_impute.io.delimited.evidence import Typed
from weka_impute.io.delimited.layout import Layout
from weka_impute.io.delimited.numbers import NumberStyle
from weka_impute.io.sources import TableSource
from weka_impute.table import Ints


@dataclass(frozen=True)
class Storage:
    """How the text was put into bytes."""

    codec: str = "utf-8"  # one that writes no byte-order mark
    byte_order_mark: bool = False
    final_line_end: bool = True

    @classmethod
    def of(cls, first_bytes: bytes, encoding: str, last_text: bytes) -> "Storage":
        codec = codecs.lookup(encoding).name.removesuffix("-sig")
        if codec in ("utf-16", "utf-32"):
            codec += "-be" if first_bytes.startswith("\ufeff".encode(f"{codec}-be")) else "-le"
        marked = codec.startswith("utf") and first_bytes.startswith("\ufeff".encode(codec, "replace"))
        return cls(codec, marked, last_text.endswith((b"\n", b"\r")))


@dataclass(frozen=True, eq=False)
class DelimitedSource(TableSource):
    layout: Layout
    columns: list[Typed]
    storage: Storage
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

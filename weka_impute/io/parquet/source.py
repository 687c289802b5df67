"""What is kept of a Parquet file so that it can be written back with only its gaps replaced."""

from dataclasses import dataclass, field
from typing import Any

from weka_impute.io import sources
from weka_impute.io.parquet import columns
from weka_impute.table import Ints

OURS = b"weka_impute"  # metadata for what ARFF declares and Arrow's types cannot


@dataclass(frozen=True, eq=False)
class ParquetSource(sources.TableSource):
    format: str = field(default="parquet", kw_only=True)
    arrow: Any
    settings: dict[str, Any]  # for pyarrow's writer

    def exact_text(self, name: str) -> tuple[Ints, list[str]] | None:
        """The rows and texts of a numeric column's cells that float64 cannot hold."""
        return columns.exact_text(self.column(name)) if name in self.positions else None

    def nanoseconds(self, name: str) -> Ints | None:
        """What a date column's cells have beyond their milliseconds."""
        return columns.nanoseconds(self.column(name)) if name in self.positions else None

    def column(self, name: str) -> Any:
        return columns.whole(self.arrow.column(self.positions[name]))

"""One column's texts, with those that may be gaps set apart."""

import shlex
from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.delimited.fields import Grid, byte_set
from weka_impute.io.delimited.gaps import AMONG_VALUES
from weka_impute.io.read_options import Wishes
from weka_impute.table import Ints


class Cells:
    def __init__(self, grid: Grid, index: int, name: str, wishes: Wishes, file_name: str) -> None:
        self.grid, self.name, self.wishes, self._file_name = grid, name, wishes, file_name
        self.spans, self.quoted = grid.content(index)
        self.named_gaps = set(wishes.gaps) - set(wishes.labels)
        self.markers = self._find((AMONG_VALUES | self.named_gaps) - set(wishes.labels))

    def _find(self, markers: frozenset[str]) -> dict[str, Ints]:
        """The rows of each marker that occurs. The last byte rules out most cells."""
        spans, words = self.spans, sorted(markers - {""})
        lengths = spans.ends - spans.starts
        found = {"": np.flatnonzero(lengths == 0)}
        endings = byte_set(bytes(word.encode()[-1] for word in words))
        rows = np.flatnonzero(endings.take(spans.byte_at(spans.ends - 1)))
        if len(rows):
            which = arrays.to_floats(pc.index_in(spans[rows].texts(), value_set=arrays.to_texts(words)))
            found |= {words[int(at)]: rows[which == at] for at in np.unique(which[~np.isnan(which)])}
        return {marker: where for marker, where in found.items() if len(where)}

    def rows_without(self, gaps: Mapping[str, Ints]) -> Ints:
        present = np.ones(len(self.spans), dtype=bool)
        for rows in gaps.values():
            present[rows] = False
        return np.flatnonzero(present)

    def texts(self, rows: Ints) -> Texts:
        return (self.spans if len(rows) == len(self.spans) else self.spans[rows]).texts()

    def text(self, row: int) -> str:
        return self.spans.data[self.spans.starts[row] : self.spans.ends[row]].decode()

    def quote(self, row: int) -> str:
        """The start of a message about one cell."""
        line = self.grid.fields.line_number(self.grid.lines[row])
        return f"{self._file_name}, line {line}, column {self.name!r}: {self.text(row)[:60]!r}"

    def flag(self, value: str) -> str:
        """COLUMN=VALUE, ready for a shell."""
        return shlex.quote(f"{self.name}={value[:60]}")

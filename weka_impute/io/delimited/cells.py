"""One column's texts, with those that may be gaps set apart."""

import shlex
from collections.abc import Mapping

import numpy as np
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.io.delimited.fields import Grid
from weka_impute.io.delimited.gaps import AMONG_VALUES
from weka_impute.io.delimited.stretches import byte_set
from weka_impute.io.read_options import Wishes
from weka_impute.table import Ints


class Cells:
    def __init__(self, grid: Grid, index: int, name: str, wishes: Wishes, file_name: str) -> None:
        self.grid, self.name, self.wishes, self._file_name = grid, name, wishes, file_name
        spans, self.quoted = grid.content(index)
        self._all = spans.texts()
        self.named_gaps = set(wishes.gaps) - set(wishes.labels)
        self.markers = self._find((AMONG_VALUES | self.named_gaps) - set(wishes.labels))

    def _find(self, markers: frozenset[str]) -> dict[str, Ints]:
        """The rows of each marker that occurs. The last byte rules out most cells."""
        words, offsets = sorted(markers - {""}), arrays.offsets_of(self._all)
        found = {"": np.flatnonzero(offsets[1:] == offsets[:-1])}
        last = (
            np.frombuffer(self._all.buffers()[2], np.uint8)[offsets[1:] - 1] if offsets[-1] else offsets[:0]
        )
        rows = np.flatnonzero(byte_set(bytes(word.encode()[-1] for word in words)).take(last))
        if len(rows):
            which = arrays.to_floats(
                pc.index_in(arrays.take(self._all, rows), value_set=arrays.to_texts(words))
            )
            found |= {words[int(at)]: rows[which == at] for at in np.unique(which[~np.isnan(which)])}
        return {marker: where for marker, where in found.items() if len(where)}

    def rows_without(self, gaps: Mapping[str, Ints]) -> Ints:
        present = np.ones(len(self._all), dtype=bool)
        for rows in gaps.values():
            present[rows] = False
        return np.flatnonzero(present)

    def texts(self, rows: Ints) -> Texts:
        """The texts in some rows, which are in rising order."""
        offsets = arrays.offsets_of(self._all)
        kept = np.append(offsets.take(rows), offsets[-1])
        if kept[0] == 0 and np.array_equal(kept[1:], offsets[1:].take(rows)):  # only empty cells are left out
            return arrays.from_offsets(self._all.buffers()[2], kept)
        return arrays.take(self._all, rows)

    def text(self, row: int) -> str:
        return str(self._all[int(row)].as_py())

    def quote(self, row: int) -> str:
        """The start of a message about one cell."""
        line = self.grid.fields.line_number(self.grid.lines[row])
        return f"{self._file_name}, line {line}, column {self.name!r}: {self.text(row)[:60]!r}"

    def flag(self, value: str) -> str:
        """COLUMN=VALUE, ready for a shell."""
        return shlex.quote(f"{self.name}={value[:60]}")

"""Cells as stretches of the file's text, which become Arrow's strings only when they are needed."""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import pyarrow.compute as pc

from weka_impute.io import arrow_arrays as arrays
from weka_impute.io.arrow_arrays import Texts
from weka_impute.table import Ints, Mask

QUOTE = ord('"')


@lru_cache
def byte_set(members: bytes) -> Mask:
    """A look-up table over all byte values."""
    return np.isin(np.arange(256), list(members))


_PADDING = byte_set(b" \t")


@dataclass(frozen=True, eq=False)
class Stretches:
    """Stretches of a UTF-8 text, in rising order. The text ends in a line end that no stretch includes."""

    data: bytes
    starts: Ints
    ends: Ints

    def __len__(self) -> int:
        return len(self.starts)

    def __getitem__(self, rows: Ints | Mask | slice) -> "Stretches":
        return Stretches(self.data, self.starts[rows], self.ends[rows])

    def byte_at(self, positions: Ints) -> Ints:
        return np.frombuffer(self.data, np.uint8).take(positions, mode="clip")

    def texts(self) -> Texts:
        return arrays.take(arrays.in_place(self.data, self.starts, self.ends), np.arange(1, 2 * len(self), 2))

    def trimmed(self) -> "Stretches":
        padded = _PADDING[self.byte_at(self.starts)] | _PADDING[self.byte_at(self.ends - 1)]
        rows = np.flatnonzero(padded)
        if not len(rows):
            return self
        left = pc.ascii_ltrim(self[rows].texts(), " \t")
        starts, ends = self.starts.copy(), self.ends.copy()
        starts[rows] = ends[rows] - np.diff(arrays.offsets_of(left))
        ends[rows] = starts[rows] + np.diff(arrays.offsets_of(pc.ascii_rtrim(left, " \t")))
        return Stretches(self.data, starts, ends)

    def unquoted(self) -> tuple["Stretches", Mask]:
        """The stretches without their outer quotes, and which had them."""
        quoted = self.byte_at(self.starts) == QUOTE
        if not quoted.any():
            return self, quoted
        quoted &= (self.byte_at(self.ends - 1) == QUOTE) & (self.ends - self.starts > 1)
        return Stretches(self.data, self.starts + quoted, self.ends - quoted), quoted

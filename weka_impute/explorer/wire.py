"""The messages between the WEKA package and its worker. Request.java and Reply.java are the other end.

Numbers are big-endian, as Java writes them. A list is its length and then its items, and text is a list of
UTF-16 units.
"""

import io
import struct
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import IntEnum
from functools import lru_cache
from typing import Any, BinaryIO, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from weka_impute.errors import ImputeError
from weka_impute.table import Attribute, Floats, Kind, Table

Item = TypeVar("Item")

_INT, _DOUBLE = ">i4", ">f8"
_BLOCK_ROWS = 1024
_TEXT = ("utf-16-be", "surrogatepass")


class Tag(IntEnum):
    """What a reply is. Any number of the first three come before one of the others."""

    PROGRESS = 0
    LOG = 1
    WARNING = 2
    ERROR = 3
    FORGOTTEN = 4  # the worker does not hold the model of that key: send its bytes
    DONE = 5


@dataclass(frozen=True)
class Request:
    family: str
    scheme: str  # the method with its options for a first batch, and empty for a later one
    key: str
    state: bytes
    table: Table


@dataclass(frozen=True)
class Outcome:
    table: Table
    key: str = ""  # under which the worker holds the model, if it does
    state: bytes = field(default=b"", repr=False)  # empty if it has not changed


def read_request(stream: BinaryIO) -> Request:
    """The next request. Raises EOFError once WEKA has gone."""
    try:
        return _read_request(_Source(stream))
    except (ValueError, RecursionError) as error:
        raise ImputeError(f"the request is damaged ({error}): install the WEKA package again") from None


def _read_request(source: "_Source") -> Request:
    family, scheme, key, state = source.text(), source.text(), source.text(), source.blob()
    declared, class_index = _read_header(source.blob())
    weights = source.doubles(source.integer()).astype(np.float64)
    cells = source.cells(len(weights), len(declared))
    attributes = tuple(
        Attribute(a.name, a.kind, source.items(source.text), weight=a.weight) if a.kind is Kind.STRING else a
        for a in declared
    )
    table = Table(cells, attributes, None if (weights == 1).all() else weights, class_index)
    return Request(family, scheme, key, state, table)


def message(tag: Tag, text: str = "") -> bytes:
    return _integer(tag) + _text(text)


def done(before: Table, outcome: Outcome) -> bytes:
    """The outcome as a difference from the request's table, so that WEKA keeps all else as it has it."""
    after = outcome.table
    positions = {name: position for position, name in enumerate(before.names)}
    sources = [positions.get(name, -1) for name in after.names]
    columns = (
        _column(attribute, source, before.attributes[source] if source >= 0 else None)
        for attribute, source in zip(after.attributes, sources, strict=True)
    )
    # An added column starts as zeros.
    old = before.cells
    if after.names != before.names:
        old = np.where(np.array(sources) < 0, 0.0, old[:, sources])
    head = message(Tag.DONE, outcome.key), _integer(len(outcome.state)), outcome.state
    return b"".join([*head, _items(columns), *_changes(old, after.cells)])


def _changes(old: Floats, new: Floats) -> list[bytes]:
    """Column by column: a bit for each cell, where each column's new values start, and those values."""
    values = new.ravel(order="F")
    changed = values.view(np.int64) != old.ravel(order="F").view(np.int64)
    places = np.flatnonzero(changed)
    starts = np.searchsorted(places, np.arange(new.shape[1]) * len(new))
    bits = np.packbits(changed, bitorder="little")
    return [*_array(bits, "u1"), *_array(starts, _INT), *_array(values.take(places), _DOUBLE)]


def _column(attribute: Attribute, source: int, old: Attribute | None) -> bytes:
    """Where it comes from, its name, how many of the old labels it starts with, and its other labels."""
    kept = old.labels if old and attribute.labels[: len(old.labels)] == old.labels else ()
    added = _items(map(_text, attribute.labels[len(kept) :]))
    return _integer(source) + _text(attribute.name) + _integer(len(kept)) + added


@lru_cache(maxsize=4)
def _read_header(header: bytes) -> tuple[tuple[Attribute, ...], int | None]:
    source = _Source(io.BytesIO(header))
    attributes, class_index = source.items(source.attribute), source.integer()
    if class_index >= len(attributes):
        raise ValueError("a class beyond the columns")
    return attributes, None if class_index < 0 else class_index


class _Source:
    def __init__(self, stream: BinaryIO) -> None:
        self._stream = stream

    def integer(self) -> int:
        return int.from_bytes(self._take(4), signed=True)

    def doubles(self, count: int) -> NDArray[Any]:
        return np.frombuffer(self._take(8 * count), _DOUBLE)

    def cells(self, rows: int, columns: int) -> Floats:
        """They come row by row, and the methods want them column by column: turn them while in the cache."""
        cells = np.empty((rows, columns), order="F")
        for start in range(0, rows, _BLOCK_ROWS):
            block = cells[start : start + _BLOCK_ROWS]
            block[:] = self.doubles(block.size).reshape(block.shape)
        return cells

    def blob(self) -> bytes:
        return self._take(self.integer())

    def text(self) -> str:
        return self._take(2 * self.integer()).decode(*_TEXT)

    def items(self, read: Callable[[], Item]) -> tuple[Item, ...]:
        return tuple(read() for _ in range(self.integer()))

    def attribute(self) -> Attribute:
        return Attribute(
            self.text(),
            Kind(self.text()),
            weight=float(self.doubles(1)[0]),
            date_format=self.text() or None,
            labels=self.items(self.text),
            children=self.items(self.attribute),
        )

    def _take(self, size: int) -> bytes:
        if size < 0:
            raise ValueError("a negative length")
        data = self._stream.read(size)
        if len(data) < size:
            raise EOFError
        return data


def _integer(number: int) -> bytes:
    return struct.pack(">i", number)


def _text(text: str) -> bytes:
    units = text.encode(*_TEXT)
    return _integer(len(units) // 2) + units


def _items(items: Iterable[bytes]) -> bytes:
    parts = list(items)
    return b"".join([_integer(len(parts)), *parts])


def _array(values: ArrayLike, dtype: str) -> tuple[bytes, bytes]:
    array = np.asarray(values, dtype)
    return _integer(len(array)), array.tobytes()

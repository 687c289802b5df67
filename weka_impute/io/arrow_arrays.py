"""NumPy arrays and lists to Arrow arrays and back, by their buffers: `pyarrow.array` would import pandas."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from weka_impute.table import Floats, Ints, Mask

TEXT = pa.large_string()
Texts = Any  # an Arrow array of type TEXT


def _bits(mask: Mask) -> Any:
    return pa.py_buffer(np.packbits(mask, bitorder="little"))


def to_arrow(values: NDArray[Any], gaps: Mask | None = None) -> Any:
    validity = None if gaps is None or not gaps.any() else _bits(~gaps)
    data = _bits(values) if values.dtype == bool else pa.py_buffer(np.ascontiguousarray(values))
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), [validity, data])


def to_numpy(array: Any, dtype: Any) -> NDArray[Any]:
    """A read-only view of an array of that type. What stands at its nulls is undefined."""
    if not len(array):
        return np.empty(0, dtype)
    return np.frombuffer(array.buffers()[1], dtype, array.offset + len(array))[array.offset :]


def to_mask(array: Any) -> Mask:
    return to_numpy(array.cast(pa.uint8()), np.bool_)


def to_floats(array: Any) -> Floats:
    """Numbers as cells, in which a null is NaN."""
    values = to_numpy(array.cast(pa.float64(), safe=False), np.float64)
    return np.where(to_mask(array.is_null()), np.nan, values) if array.null_count else values


def from_offsets(data: Any, offsets: Ints) -> Texts:
    buffers = [None, pa.py_buffer(offsets.astype(np.int64, copy=False)), pa.py_buffer(data)]
    return pa.Array.from_buffers(TEXT, len(offsets) - 1, buffers)


def in_place(data: Any, starts: Ints, ends: Ints) -> Texts:
    """Rising stretches of a buffer, without a copy. They are the odd items, and the even ones are null."""
    offsets = np.zeros(2 * len(starts) + 1, np.int64)
    offsets[1::2], offsets[2::2] = starts, ends
    valid = np.full(len(starts) // 4 + 1, 0b10101010, np.uint8)
    return pa.Array.from_buffers(TEXT, 2 * len(starts), list(map(pa.py_buffer, (valid, offsets, data))))


def to_texts(strings: Sequence[str]) -> Texts:
    encoded = [string.encode() for string in strings]
    return from_offsets(b"".join(encoded), np.cumsum([0, *map(len, encoded)]))


def offsets_of(texts: Texts) -> Ints:
    return np.frombuffer(texts.buffers()[1], np.int64, texts.offset + len(texts) + 1)[texts.offset :]


def bytes_of(texts: Texts) -> bytes:
    """All the texts, run together."""
    offsets = offsets_of(texts)
    return bytes(texts.buffers()[2][offsets[0] : offsets[-1]]) if offsets[-1] > offsets[0] else b""


def take(array: Any, positions: Ints) -> Any:
    return array.take(to_arrow(positions))


def take_cells(array: Any, cells: Floats) -> Any:
    """The items that label codes stand for, and a null for a gap."""
    return array.take(to_arrow(np.nan_to_num(cells).astype(np.int64), np.isnan(cells)))


def put(array: Any, rows: Ints, items: Any) -> Any:
    """A copy of the array with other items in those rows."""
    if not len(rows):
        return array
    positions = np.arange(len(array))
    positions[rows] = np.arange(len(array), len(array) + len(rows))
    return take(pa.concat_arrays([array, items]), positions)


def scalar(text: str) -> Any:
    return to_texts([text])[0]


def join(*parts: Any, between: str = "") -> Texts:
    """Arrays and constant strings, joined row by row."""
    arrays = [scalar(part) if isinstance(part, str) else part for part in parts]
    return pc.binary_join_element_wise(*arrays, scalar(between))


def matches(texts: Texts, pattern: str) -> Mask:
    return to_mask(pc.match_substring_regex(texts, pattern))


def distinct(texts: Texts) -> tuple[Texts, Ints]:
    """The distinct texts in order of appearance, and each text's position among them."""
    encoded = texts.dictionary_encode()
    return encoded.dictionary, to_numpy(encoded.indices, np.int32)


def is_free_text(labels: Texts, cells: int) -> bool:
    """Sentences, which seldom repeat."""
    if len(labels) <= 0.8 * cells:
        return False
    return bool(to_numpy(pc.count_substring(labels[:1000], " "), np.int64).mean() >= 3)

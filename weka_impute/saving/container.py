"""The container of a saved model: a zip of `model.json` and numbered `.npy` arrays."""

import io
import json
import math
import zipfile
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from weka_impute.errors import ImputeError

FORMAT = "weka-impute model"
VERSION = 2
_DOCUMENT = "model.json"
_MAX_EMPTY_SIDE = 10_000_000


def pack(document: dict[str, Any], arrays: Sequence[bytes]) -> bytes:
    """The file's content. It has no time stamp and no compression, so equal models give equal bytes."""
    text = json.dumps(
        {"format": FORMAT, "version": VERSION} | document, allow_nan=False, separators=(",", ":")
    )
    entries = {_DOCUMENT: text.encode()} | {_array_name(number): npy for number, npy in enumerate(arrays)}
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        for name, data in entries.items():
            entry = zipfile.ZipInfo(name)
            entry.create_system, entry.external_attr = 3, 0o644 << 16  # the same on every system
            archive.writestr(entry, data)
    return content.getvalue()


def unpack(content: bytes) -> tuple[dict[str, Any], list[NDArray[Any]]]:
    """The document and arrays. A foreign or newer file is an ImputeError; a damaged one raises anything."""
    if not content.startswith(b"PK"):
        raise _foreign()
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        entries = archive.infolist()
        if _DOCUMENT not in archive.namelist():
            raise _foreign()
        # With nothing compressed, loading takes memory in proportion to the file's size.
        if any(entry.compress_type != zipfile.ZIP_STORED for entry in entries):
            raise ImputeError("it was compressed after it was saved: use the file as it was written")
        if sum(max(entry.file_size, entry.compress_size) for entry in entries) > len(content):
            raise ValueError("its entries claim more bytes than the file has")
        document = json.loads(archive.read(_DOCUMENT))
        _check_version(document)
        return document, [_from_npy(archive.read(_array_name(number))) for number in range(len(entries) - 1)]


def to_npy(array: NDArray[Any]) -> bytes:
    stream = io.BytesIO()
    np.lib.format.write_array(stream, array, version=(1, 0), allow_pickle=False)
    return stream.getvalue()


def is_plain(dtype: np.dtype[Any]) -> bool:
    return dtype.kind in "biuf" and dtype.itemsize <= 8


def _from_npy(npy: bytes) -> NDArray[Any]:
    # NumPy's own reader would allocate whatever the header asks for.
    stream = io.BytesIO(npy)
    np.lib.format.read_magic(stream)
    shape, by_column, dtype = np.lib.format.read_array_header_1_0(stream)
    if not is_plain(dtype):
        raise ValueError(f"an array holds {dtype}, not numbers")
    fits = math.prod(shape) * dtype.itemsize == len(npy) - stream.tell()
    if not fits or (0 in shape and max(shape) > _MAX_EMPTY_SIDE):
        raise ValueError(f"an array does not have the shape {shape} that it claims")
    flat = np.frombuffer(npy, dtype, offset=stream.tell()).astype(dtype.newbyteorder("="))
    return flat.reshape(shape, order="F" if by_column else "C")


def _array_name(number: int) -> str:
    return f"arrays/{number}.npy"


def _check_version(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise _foreign()
    version = document["version"]
    if type(version) is not int or version < 1:
        raise ValueError(f"its version is {version!r}")
    if version > VERSION:
        raise ImputeError(
            f"it has format version {version}, and this weka-impute reads up to {VERSION}: upgrade it"
        )


def _foreign() -> ImputeError:
    return ImputeError("it is not a weka-impute model: give a file that --save wrote")

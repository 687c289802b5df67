"""The variable that an SPSS file is weighted by, which pyreadstat neither reports nor writes."""

import struct
from typing import Any

_LAYOUT_AT, _WEIGHT_AT, _VARIABLES_AT = 64, 76, 176  # bytes into the file
_VARIABLE_RECORD = 2


def weight_of(data: bytes, metadata: Any) -> str | None:
    (record,) = struct.unpack_from(f"{_byte_order(data)}i", data, _WEIGHT_AT)
    return next((name for name, own in _numeric_records(data, metadata).items() if own == record), None)


def weighted_by(name: str, data: bytes, metadata: Any) -> bytes:
    record = struct.pack(f"{_byte_order(data)}i", _numeric_records(data, metadata).get(name, 0))
    return data[:_WEIGHT_AT] + record + data[_WEIGHT_AT + len(record) :]


def _byte_order(data: bytes) -> str:
    return "<" if data[_LAYOUT_AT] else ">"  # the layout code is a small number


def _numeric_records(data: bytes, metadata: Any) -> dict[str, int]:
    """The number of each numeric variable's record. A string has a record for every 8 bytes."""
    order, at, widths = _byte_order(data), _VARIABLES_AT, []
    while struct.unpack_from(f"{order}i", data, at) == (_VARIABLE_RECORD,):
        width, has_label, missing_codes = struct.unpack_from(f"{order}3i", data, at + 4)
        widths.append(width)
        at += 32
        if has_label:
            (length,) = struct.unpack_from(f"{order}i", data, at)
            at += 4 + length + -length % 4
        at += 8 * abs(missing_codes)
    names = (name for name, stored in metadata.readstat_variable_types.items() if stored != "string")
    return dict(zip(names, (number for number, width in enumerate(widths, 1) if not width), strict=False))

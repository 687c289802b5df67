"""`Stored` objects as JSON and arrays, and back. Only declared records are built, from checked fields."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from enum import Enum
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin

import numpy as np
from numpy.typing import NDArray

from weka_impute.errors import ImputeError
from weka_impute.io.labels import Label
from weka_impute.saving.container import is_plain, to_npy
from weka_impute.saving.records import RECORDS, tag_of
from weka_impute.stored import Stored


@dataclass
class Record:
    """A stored object as plain data, on which a migration can work without any class."""

    tag: str
    fields: dict[str, Any]


class Encoder:
    """Turns values into JSON nodes, and gathers their arrays. Equal arrays are kept once."""

    def __init__(self) -> None:
        self.arrays: dict[bytes, int] = {}

    def encode(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if isinstance(value, Label) and isinstance(value.value, int | float | str):
            return {"label": str(value), "value": self.encode(value.value)}
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": str(value)}
        if value is None or isinstance(value, int | float | str):
            return value
        if isinstance(value, np.ndarray) and is_plain(value.dtype):
            return {"array": self.arrays.setdefault(to_npy(value), len(self.arrays))}
        if isinstance(value, tuple | list):
            return [self.encode(item) for item in value]
        if isinstance(value, dict) and all(isinstance(key, str) for key in value):
            return {"dict": {key: self.encode(item) for key, item in value.items()}}
        if isinstance(value, Stored):
            tag = tag_of(type(value))
            held = {name: getattr(value, attribute) for name, attribute in RECORDS[tag].attributes.items()}
            _check_fields(tag, held)  # never write what cannot be read
            return {"record": tag, "fields": self.encode(held)["dict"]}
        raise TypeError(f"a model cannot hold a {type(value).__name__}")


def decode(node: Any, arrays: Sequence[NDArray[Any]], tag_key: str = "record") -> Any:
    """Undoes an Encoder, but leaves each stored object as a `Record`."""

    def value_of(node: Any) -> Any:
        match node:
            case None | int() | float() | str():
                return node
            case list():
                return tuple(map(value_of, node))
            case {"fields": dict(held)} if isinstance(node.get(tag_key), str):
                return Record(node[tag_key], value_of({"dict": held}))
            case {"dict": dict(items)}:
                return {key: value_of(item) for key, item in items.items()}
            case {"array": int(number)} if 0 <= number < len(arrays):
                return arrays[number]
            case {"float": "nan" | "inf" | "-inf" as text}:
                return float(text)
            case {"label": str(text), "value": value}:
                return Label(text, value_of(value))
        raise ValueError(f"it holds {str(node)[:60]}")

    return value_of(node)


def map_records(change: Callable[[Record], Any], value: Any) -> Any:
    """The value with each record replaced by what `change` makes of it, the innermost first."""
    if isinstance(value, Record):
        return change(Record(value.tag, map_records(change, value.fields)))
    if isinstance(value, dict):
        return {key: map_records(change, item) for key, item in value.items()}
    return tuple(map_records(change, item) for item in value) if isinstance(value, tuple) else value


def build(record: Record) -> Stored:
    """The object that a record stands for, once the records in its fields are built."""
    if record.tag not in RECORDS:
        raise unknown_part(f"a part {record.tag!r}")
    declared = RECORDS[record.tag]
    if unknown := record.fields.keys() - declared.attributes.keys():
        raise unknown_part(f"a field {min(unknown)!r} in {record.tag}")
    _check_fields(record.tag, record.fields)
    held = {
        declared.attributes[name]: declared.types[name](value) if _is_enum(declared.types[name]) else value
        for name, value in record.fields.items()
    }
    built: Stored = declared.stored_class(**held)
    return built


def unknown_part(what: str) -> ImputeError:
    return ImputeError(f"it has {what} that this weka-impute does not know: upgrade, or fit the model again")


def _check_fields(tag: str, held: dict[str, Any]) -> None:
    for name, value in held.items():
        if not _conforms(value, RECORDS[tag].types[name]):
            found = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else repr(value)[:60]
            raise TypeError(f"{tag}.{name} cannot be {found}")


def _is_enum(hint: Any) -> bool:
    return isinstance(hint, type) and issubclass(hint, Enum)


# What else may stand for a plain type.
_ALSO = {float: (float, int, np.floating, np.integer), int: (int, np.integer), bool: (bool, np.bool_)}


def _conforms(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if hint is Any:
        return True
    if origin in (Union, UnionType):
        return any(_conforms(value, member) for member in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin in (tuple, Sequence):
        if not isinstance(value, tuple | list):
            return False
        if origin is tuple and arguments[-1] is not ...:
            return len(value) == len(arguments) and all(map(_conforms, value, arguments))
        return all(_conforms(item, arguments[0]) for item in value)
    if origin in (dict, Mapping):
        return isinstance(value, dict) and all(_conforms(item, arguments[1]) for item in value.values())
    if origin in (np.ndarray, NDArray):
        return isinstance(value, np.ndarray) and _has_element(value.dtype, arguments[-1])
    if _is_enum(hint):
        return isinstance(value, str) and value in list(hint)
    return isinstance(value, _ALSO.get(hint, origin or hint))


def _has_element(dtype: np.dtype[Any], hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (np.dtype, Union, UnionType):
        return any(_has_element(dtype, member) for member in arguments)
    return hint is Any or np.issubdtype(dtype, origin or hint)

"""`Stored` objects as JSON and arrays, and back. Only registered classes are built, from checked fields."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import fields
from enum import Enum
from functools import cache
from types import UnionType
from typing import Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

from weka_impute.errors import ImputeError
from weka_impute.io.labels import Label
from weka_impute.io.model_file import is_plain, to_npy
from weka_impute.stored import Stored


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
            held = {field.name: getattr(value, field.name) for field in fields(value) if field.init}
            _check_fields(type(value), held)  # never write what cannot be read
            return {"class": type(value).__name__, "fields": self.encode(held)["dict"]}
        raise TypeError(f"a model cannot hold a {type(value).__name__}")


class Decoder:
    """Undoes an Encoder. `inspect` sees every `Stored` object as soon as it is built."""

    def __init__(self, arrays: Sequence[NDArray[Any]], inspect: Callable[[Stored], None]) -> None:
        self._arrays = arrays
        self._inspect = inspect

    def decode(self, node: Any) -> Any:
        match node:
            case None | int() | float() | str():
                return node
            case list():
                return tuple(map(self.decode, node))
            case {"class": str(name), "fields": dict(held)}:
                return self._build(name, self.decode({"dict": held}))
            case {"dict": dict(items)}:
                return {key: self.decode(item) for key, item in items.items()}
            case {"array": int(number)} if 0 <= number < len(self._arrays):
                return self._arrays[number]
            case {"float": "nan" | "inf" | "-inf" as text}:
                return float(text)
            case {"label": str(text), "value": value}:
                return Label(text, self.decode(value))
        raise ValueError(f"it holds {str(node)[:60]}")

    def _build(self, name: str, held: dict[str, Any]) -> Stored:
        if name not in Stored.classes:
            raise unknown_part(f"a part {name!r}")
        stored: type = Stored.classes[name]
        types = _field_types(stored)
        if unknown := held.keys() - types.keys():
            raise unknown_part(f"a field {min(unknown)!r} in {name}")
        _check_fields(stored, held)
        built = stored(**{key: types[key](v) if _is_enum(types[key]) else v for key, v in held.items()})
        self._inspect(built)
        return built


def unknown_part(what: str) -> ImputeError:
    return ImputeError(f"it has {what} that this weka-impute does not know: upgrade, or fit the model again")


@cache
def _field_types(stored: Any) -> dict[str, Any]:
    types = get_type_hints(stored)
    return {field.name: types[field.name] for field in fields(stored) if field.init}


def _check_fields(stored: type, held: dict[str, Any]) -> None:
    for name, value in held.items():
        if not _conforms(value, _field_types(stored)[name]):
            found = f"an array of {value.dtype}" if isinstance(value, np.ndarray) else repr(value)[:60]
            raise TypeError(f"{stored.__name__}.{name} cannot be {found}")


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

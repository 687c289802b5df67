"""The base of everything that a fitted imputer may keep, and so of everything that a model file may hold."""

from collections.abc import Iterator
from dataclasses import fields
from typing import Any, ClassVar


class Stored:
    """Base of dataclasses that are saved field by field, as `saving/records.py` declares them.

    A field holds None, a bool, number, string or numeric array, another `Stored`, or a tuple or
    string-keyed dict of these. Anything that can be rebuilt goes in a `cached_property`, which is neither
    saved nor pickled. A class whose arrays index memory in a compiled kernel checks them in
    `__post_init__`, since they may come from a file.
    """

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self.__dataclass_fields__}


def parts(value: Any) -> Iterator[Stored]:
    """Every `Stored` object in a value, at any depth."""
    if isinstance(value, Stored):
        yield value
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, dict | tuple | list):
        for item in value.values() if isinstance(value, dict) else value:
            yield from parts(item)

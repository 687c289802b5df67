"""The base of everything that a fitted imputer may keep, and so of everything that a model file may hold."""

from typing import Any, ClassVar


class Stored:
    """Base of frozen dataclasses that are saved field by field, under the class's name.

    A field holds None, a bool, number, string or numeric array, another `Stored`, or a tuple or
    string-keyed dict of these. Names of classes and fields are part of the model format. Anything that
    can be rebuilt goes in a `cached_property`, which is neither saved nor pickled. A class whose arrays
    index memory in a compiled kernel checks them in `__post_init__`, since they may come from a file.
    """

    classes: ClassVar[dict[str, type["Stored"]]] = {}
    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        if Stored.classes.setdefault(cls.__name__, cls).__module__ != cls.__module__:
            raise TypeError(f"two stored classes are named {cls.__name__}")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name in self.__dataclass_fields__}

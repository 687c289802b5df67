"""Options, declared once: constructors, checks, command lines and the reference derive from them."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, ClassVar, Literal, Self, Union, dataclass_transform, get_args, get_origin

import numpy as np

from weka_impute.errors import ImputeError

Role = Literal["value", "column", "columns", "learner", "search", "scheme"]
"""What an option's value stands for: `learner` and `search` are WEKA class names with their options."""

_ACCEPTED: dict[type, tuple[Any, str]] = {
    bool: ((bool, np.bool_), "true or false"),
    int: (Integral, "a whole number"),
    float: (Real, "a number"),
    str: (str, "text"),
}


def option(
    *,
    default: Any,
    help: str,
    minimum: float | None = None,
    maximum: float | None = None,
    role: Role = "value",
    cli: str | None = None,
    weka: str | None = None,
) -> Any:
    """Declare an option as a class attribute.

    The annotation gives its type: bool, int, float, str, a Literal of the choices or a Sequence of one of
    these, each also `| None`. The flags default to the name with dashes, after `--` and `-`.
    """
    declared = {"help": help, "minimum": minimum, "maximum": maximum, "role": role, "cli": cli, "weka": weka}
    return field(default=default, metadata=declared)


def parameter(*, default: Any, help: str) -> Any:
    """Declare what only Python's constructor takes. The class checks it itself."""
    return field(default=default, metadata={"help": help})


@dataclass(frozen=True)
class Option:
    name: str
    default: Any
    help: str
    minimum: float | None
    maximum: float | None
    role: Role
    cli: str
    weka: str
    type: type
    choices: tuple[str, ...]
    optional: bool
    repeatable: bool

    @property
    def legal_values(self) -> str:
        if self.choices:
            return "one of " + ", ".join(self.choices)
        kind = _ACCEPTED[self.type][1]
        if self.minimum is not None and self.maximum is not None:
            return f"{kind} from {self.minimum:.10g} to {self.maximum:.10g}"
        return kind if self.minimum is None else f"{kind} of at least {self.minimum:.10g}"

    def parse(self, text: str, flag: str) -> Any:
        """The value of one command-line word; `flag` is how the user spelled the option."""
        check_decoded(text)
        try:
            value = text.lower() if self.choices else self.type(text)
        except ValueError:
            value = None
        if not self._allows(value):
            raise ImputeError(f"{flag} must be {self.legal_values}, not {text!r}")
        return value

    def check(self, value: Any) -> None:
        if (value is None and self.optional) or self.role in ("column", "columns", "scheme"):
            return  # columns and schemes are checked where they are looked up
        if self.repeatable and (isinstance(value, str) or not isinstance(value, Sequence)):
            raise ImputeError(f"{self.name} must be a list, not {value!r}")
        for item in value if self.repeatable else [value]:
            if not self._allows(item):
                raise ImputeError(f"{self.name} must be {self.legal_values}, not {item!r}")

    def _allows(self, value: Any) -> bool:
        if not isinstance(value, _ACCEPTED[self.type][0]):
            return False
        if self.type in (int, float):
            low = -math.inf if self.minimum is None else self.minimum
            high = math.inf if self.maximum is None else self.maximum
            return not isinstance(value, bool) and low <= value <= high and abs(value) != math.inf
        return not self.choices or value in self.choices


def check_decoded(text: str) -> None:
    """Python hands on the bytes of a command line that it cannot decode, and they fail wherever they land."""
    if re.search("[\ud800-\udfff]", text):
        raise ImputeError(f"{text[:60]!a} is not in the system's encoding: save the script as UTF-8")


def _read_declaration(name: str, annotation: Any, default: Any, declared: dict[str, Any]) -> Option:
    members = get_args(annotation) if get_origin(annotation) in (Union, UnionType) else (annotation,)
    kind = members[0]
    repeatable = get_origin(kind) is Sequence
    if repeatable:
        kind = get_args(kind)[0]
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    dashed = name.replace("_", "-")
    flags: dict[str, Any] = {
        "cli": declared["cli"] or f"--{dashed}",
        "weka": declared["weka"] or f"-{dashed}",
    }
    return Option(
        name=name,
        default=default,
        type=kind if kind in _ACCEPTED else str,
        choices=choices,
        optional=NoneType in members,
        repeatable=repeatable,
        **declared | flags,
    )


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(option, parameter))
class Configurable:
    """Gives a class a keyword-only constructor from its options, and scikit-learn's parameter protocol."""

    __dataclass_fields__: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        dataclass(kw_only=True, eq=False, repr=False)(cls)
        described = (
            f"{name}={own.default!r}\n    {own.metadata['help']}"
            for name, own in cls.__dataclass_fields__.items()
            if own.metadata
        )
        cls.__init__.__doc__ = "\n".join(described)  # for help() and the editors of notebooks

    @classmethod
    @cache
    def options(cls) -> dict[str, Option]:
        """The parameters that a command line can give too."""
        declared = (own for own in fields(cls) if "cli" in own.metadata)
        return {f.name: _read_declaration(f.name, f.type, f.default, dict(f.metadata)) for f in declared}

    def check_options(self) -> None:
        for name, declared in self.options().items():
            declared.check(getattr(self, name))

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {own.name: getattr(self, own.name) for own in fields(self)}

    def set_params(self, **params: Any) -> Self:
        for name, value in params.items():
            if name not in self.get_params():
                known = ", ".join(self.get_params())
                raise ImputeError(f"{type(self).__name__} has no option {name!r}: it takes {known}")
            setattr(self, name, value)
        return self

    def changed_options(self) -> dict[str, Any]:
        """The options that differ from their defaults."""
        declared = self.__dataclass_fields__
        return {k: v for k, v in self.get_params().items() if repr(v) != repr(declared[k].default)}

    def __repr__(self) -> str:
        changed = ", ".join(f"{name}={value!r}" for name, value in self.changed_options().items())
        return f"{type(self).__name__}({changed})"

"""Command-line flags, derived from option declarations."""

import argparse
import re
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, NoReturn, TypeVar

from weka_impute import ImputeError
from weka_impute.options import Configurable, Option

Scheme = TypeVar("Scheme", bound=Configurable)


class Parser(argparse.ArgumentParser):
    def __init__(self, command: str, description: str, **settings: Any) -> None:
        super().__init__(
            prog=f"weka-impute {command}",
            description=description,
            allow_abbrev=False,
            formatter_class=argparse.RawDescriptionHelpFormatter,
            **settings,
        )
        # So that `--values "-999 NA"` and `--na -1e9` are values, not flags.
        self._negative_number_matcher = re.compile(r"-\.?[0-9]")

    def error(self, message: str) -> NoReturn:
        raise ImputeError(f"{message} (see `{self.prog} --help`)")

    def add_options(self, title: str, options: Iterable[Option]) -> None:
        """Flags that are absent from the result unless the user gives them."""
        group = self.add_argument_group(title)
        for declared in options:
            settings: dict[str, Any] = {"action": "store_const", "const": not declared.default}
            if declared.type is not bool:
                settings = {
                    "action": "extend" if declared.repeatable else "store",
                    "type": partial(_parse_values if declared.repeatable else parse_value, declared),
                    "metavar": placeholder(declared),
                }
            help_text = f"{declared.help} {default_text(declared)}".replace("%", "%%")
            group.add_argument(
                declared.cli, dest=declared.name, default=argparse.SUPPRESS, help=help_text, **settings
            )

    def add_scheduler(self, work: str) -> None:
        """`--scheduler` is no option of any method, and so is never saved."""
        self.add_argument(
            "--scheduler",
            metavar="ADDRESS",
            help=f"Run {work} on the workers of this Dask scheduler, such as tcp://127.0.0.1:8786.",
        )


def parse_value(declared: Option, text: str) -> Any:
    try:
        return declared.parse(text, "it")
    except ImputeError as error:
        raise argparse.ArgumentTypeError(str(error)) from None


def _parse_values(declared: Option, text: str) -> list[Any]:
    """Commas may separate numbers and choices, but they belong to free text."""
    words = text.split(",") if declared.choices or declared.type is not str else [text]
    return [parse_value(declared, word.strip() if len(words) > 1 else word) for word in words]


def placeholder(declared: Option) -> str:
    if declared.choices:
        return "{" + ",".join(declared.choices) + "}"
    return {int: "N", float: "X"}.get(declared.type) or declared.role.upper().replace("VALUE", "TEXT")


def default_text(declared: Option) -> str:
    if declared.type is bool or declared.default in (None, (), ""):
        return ""
    values = declared.default if declared.repeatable else [declared.default]
    return f"Default: {', '.join(map(str, values))}."


def given(arguments: argparse.Namespace, owner: type[Configurable]) -> dict[str, Any]:
    """The options of `owner` that the user gave."""
    return {name: value for name, value in vars(arguments).items() if name in owner.options()}


def peek(arguments: list[str], flag: str) -> str | None:
    """The value of one flag, which decides what other flags there are."""
    early = Parser("", "", add_help=False)
    early.add_argument(flag, dest="value", nargs="?")
    return early.parse_known_args(arguments)[0].value


def choose(name: str, family: Mapping[str, type[Scheme]], flag: str) -> type[Scheme]:
    if name.lower() not in family:
        raise ImputeError(f"{flag} must be one of {', '.join(family)}, not {name!r}")
    return family[name.lower()]


def parse_for(
    parser: Parser, arguments: list[str], family: Mapping[str, type[Configurable]], flag: str
) -> argparse.Namespace:
    """Parse, and if a flag belongs to another member of the family, say to which."""
    parsed, unknown = parser.parse_known_args(arguments)
    for word in unknown:
        stray = word.partition("=")[0]
        owners = [
            name for name, scheme in family.items() if stray in (o.cli for o in scheme.options().values())
        ]
        if owners:
            raise ImputeError(f"{stray} goes with {flag} {' or '.join(owners)}")
    if unknown:
        parser.error(
            f"{next((word for word in unknown if word.startswith('-')), unknown[0])} is not understood"
        )
    return parsed


def listing(title: str, family: Mapping[str, type]) -> str:
    """Each member's name and the first line of its docstring."""
    width = max(map(len, family)) + 2
    lines = (
        f"  {name:{width}}{(scheme.__doc__ or '').partition(chr(10))[0]}" for name, scheme in family.items()
    )
    return "\n".join([f"{title}:", *lines])

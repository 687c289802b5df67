"""Prints options.md from the option declarations: `python docs/generate_options.py > docs/options.md`."""

from collections.abc import Iterable, Iterator

from weka_impute import CompareOptions, DrawOptions, Imputer, MCARInjector
from weka_impute.cli.parsing import placeholder
from weka_impute.imputers import methods
from weka_impute.injectors import injectors
from weka_impute.io.read_options import ReadOptions
from weka_impute.options import Option

_INTRODUCTION = """\
# Options

An option has up to three spellings: a keyword in Python, a flag on the command line, and a flag inside
WEKA's `-algorithm` strings. [The command line](command-line.md#more-outputs-of-impute) has more flags.
"""


def _table(options: Iterable[Option], in_weka: bool = True) -> Iterator[str]:
    rows = []
    for option in options:
        flag = option.cli if option.type is bool else f"{option.cli} {placeholder(option)}"
        defaults = option.default if option.repeatable and option.default is not None else [option.default]
        shown = [
            f"`{value}`" for value in defaults if value is not None and value is not False and value != ""
        ]
        limits = "" if option.minimum is None else f" At least {option.minimum:g}."
        if option.minimum is not None and option.maximum is not None:
            limits = f" From {option.minimum:.10g} to {option.maximum:.10g}."
        spellings = [option.name, flag, *[option.weka] * in_weka]
        rows.append([*(f"`{spelling}`" for spelling in spellings), ", ".join(shown), option.help + limits])
    if rows:
        titles = ["Python", "Command line", *["WEKA"] * in_weka, "Default", "Meaning"]
        head, *body = (f"| {' | '.join(row)} |" for row in [titles, *rows])
        yield from (head, "|---" * len(titles) + "|", *body)
        yield ""


def _schemes(family: dict, kind: str, inherited: list[Option]) -> Iterator[str]:
    """An option that several schemes share is described with the first."""
    described: list[tuple[Option, str]] = []
    for name, scheme in family.items():
        original = f" In the original packages it is {scheme.weka_scheme}." if scheme.weka_scheme else ""
        yield f"### {kind} `{name}`\n\n`{scheme.__name__}`. {scheme.__doc__.splitlines()[0]}{original}\n"
        own = [option for option in scheme.options().values() if option not in inherited]
        shared: dict[str, list[str]] = {}
        for option, owner in described:
            if option in own:
                own.remove(option)
                shared.setdefault(owner, []).append(f"`{option.name}`")
        described += [(option, name) for option in own]
        for owner, names in shared.items():
            yield f"It takes {', '.join(names)} as [`{owner}`](#{kind.lower()}-{owner}) does.\n"
        yield from _table(own)


def page() -> str:
    shared = list(Imputer.options().values())
    choosing = [MCARInjector.options()[name] for name in ("class_column", "columns", "invert")]
    parts = [
        _INTRODUCTION,
        "## Reading a file\n",
        *_table(ReadOptions.options().values(), in_weka=False),
        "## Every method\n",
        *_table(shared),
        "## Draws\n",
        *_table(DrawOptions.options().values(), in_weka=False),
        "## Comparing methods\n",
        *_table(CompareOptions.options().values(), in_weka=False),
        "## Methods\n\nOn the command line, `--method` names one.\n",
        *_schemes(methods(), "Method", shared),
        "## Injectors\n",
        "`--mechanism` names one. Each takes `class_column`, and all but `class-only`, `multi` and `null` "
        "take the other two.\n",
        *_table(choosing),
        *_schemes(injectors(), "Mechanism", choosing),
    ]
    return "\n".join(parts)


if __name__ == "__main__":
    print(page(), end="")

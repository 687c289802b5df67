"""The methods that `compare` runs: those that the user names, or those that suit the table."""

import re
import shlex
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from weka_impute.core.schemes import parse_scheme
from weka_impute.errors import ImputeError
from weka_impute.imputers import Imputer, methods

Methods = str | Imputer | Sequence[str | Imputer] | Mapping[str, str | Imputer]


class Size(NamedTuple):
    rows: int
    columns: int
    width: int  # with a column for each label


# Each with the tables on which one fit takes no more than a few seconds of one core.
_DEFAULTS: dict[str, Callable[[Size], bool]] = {
    "auto": lambda size: True,
    "mlp": lambda size: size.width <= 500,
    "irssi --engine native": lambda size: size.rows * size.columns**1.5 <= 3e5,
    "irmi --engine native": lambda size: size.rows * size.width**2 <= 2e7,
    "svm": lambda size: size.rows**2 * size.columns <= 1.5e8 and size.width <= 300,
    "regression": lambda size: size.width <= 400,
    "em": lambda size: size.width <= 600,
    "lls": lambda size: size.width <= 600,
    "svd": lambda size: size.width <= 2000,
    "fuzzy-kmeans": lambda size: True,
    "knn": lambda size: True,
    "hot-deck": lambda size: True,
    "mean-mode": lambda size: True,
}
SLOW = ("mlp", "irssi --engine native", "irmi --engine native", "svm")  # together four fifths of the time


def suitable(size: Size) -> tuple[list[str], list[str]]:
    """The default methods for a table of this size, and those that would take too long."""
    quick = [name for name, suits in _DEFAULTS.items() if suits(size)]
    return quick, [name for name in _DEFAULTS if name not in quick]


def named(given: Methods) -> dict[str, Imputer]:
    """Checked imputers, by the names under which they are reported.

    >>> list(named(["auto,knn", "knn -n-neighbors 3"]))
    ['auto', 'knn', 'knn --n-neighbors 3']
    """
    if isinstance(given, Mapping):
        found = {str(name): _imputer(method) for name, method in given.items()}
    else:
        items = [given] if isinstance(given, str | Imputer) else given
        found = {spelled(imputer): imputer for imputer in (_imputer(one) for i in items for one in _apart(i))}
    if not found:
        raise ImputeError("the list of methods is empty: name at least one, or leave it out")
    return found


def spelled(imputer: Imputer) -> str:
    """The method and its options as they follow `weka-impute impute --method`."""
    words = [imputer.name]
    for name, value in imputer.changed_options().items():
        if (declared := imputer.options().get(name)) is None:
            raise ImputeError(
                f"compare must know the true gaps and types: give {name} to read, not to a method"
            )
        if declared.type is bool:
            words.append(declared.cli)
        else:
            words += [
                word
                for one in (value if declared.repeatable else [value])
                for word in (declared.cli, str(one))
            ]
    return shlex.join(words)


def _apart(item: str | Imputer) -> list[str | Imputer]:
    """Bare names may stand in one text, with commas between them."""
    if isinstance(item, str) and not re.search(r"\s-", item):
        return [name for name in re.split(r"[,\s]+", item) if name]
    return [item]


def _imputer(method: str | Imputer) -> Imputer:
    if isinstance(method, str):
        method = parse_scheme(_with_weka_flags(method), methods())
    if not isinstance(method, Imputer):
        raise ImputeError(f'a method is an imputer or text such as "knn --n-neighbors 3", not {method!r}')
    if method.class_column is not None:
        raise ImputeError("all methods must have the same class: give it to compare, not to a method")
    method.check_options()
    return type(method)(**method.changed_options())  # without what it may have learnt


def _with_weka_flags(text: str) -> str:
    """Options may be spelled as on our command line or as on WEKA's."""
    name = next(iter(text.split()), "").rpartition(".")[2].lower()
    for scheme in methods().values():
        if name in (scheme.name, (scheme.weka_scheme or scheme.name).lower()):
            flags = {declared.cli: declared.weka for declared in scheme.options().values()}
            break
    else:
        raise ImputeError(f"there is no method {name!r}: choose from {', '.join(methods())}")

    def translate(word: re.Match[str]) -> str:
        if word[1] is None:  # a quoted value
            return word[0]
        if word[1] not in flags:
            raise ImputeError(f"{name} has no option {word[1]}: it takes {' '.join(flags)}")
        return f"{flags[word[1]]} "

    return re.sub(r'"(?:[^"\\]|\\.)*"|(?<!\S)(--[\w-]+)=?', translate, text)

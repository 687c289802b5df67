"""`weka-impute filter`: the command lines of the original WEKA packages, as they follow `java weka.Run`."""

import argparse
from collections.abc import Callable, Mapping
from dataclasses import replace
from itertools import permutations
from typing import Any

from weka_impute import ImputeError, Imputer, methods, parse_scheme, read, write
from weka_impute.cli.console import say, showing_progress
from weka_impute.cli.files import check_in_place, check_outputs, digits
from weka_impute.cli.parsing import Parser, listing
from weka_impute.errors import speaking_flags
from weka_impute.injectors import injectors

_PACKAGE = "weka.filters.unsupervised.attribute"
_FILTERS: dict[str, Callable[[], Mapping[str, Any]]] = {
    "MissingValuesImputation": methods,
    "MissingValuesInjection": injectors,
}


def run(words: list[str]) -> None:
    arguments = _parser().parse_args(words)
    filter_name = _find_filter(arguments.filter)
    family = _FILTERS[filter_name]()
    scheme = parse_scheme(arguments.algorithm or "null", family)
    if arguments.jobs is not None and isinstance(scheme, Imputer):
        scheme.n_jobs = arguments.jobs
    scheme.check_options()
    batches = _batches(arguments)
    _check_outputs(batches, destructive=not isinstance(scheme, Imputer))
    first = read(arguments.i, class_column=arguments.c)
    later = [read(path, class_column=arguments.c, like=first.attributes) for path, _ in batches[1:]]
    tables = [first, *later]
    with showing_progress(), speaking_flags(of_weka=True):
        scheme.fit(first)
        results = [scheme.transform(table) for table in tables]
    # WEKA records a filter in the relation's name.
    suffix = f"-{_PACKAGE}.{filter_name}" + (
        f"-algorithm{arguments.algorithm}" if arguments.algorithm else ""
    )
    for (_, output), table, result in zip(batches, tables, results, strict=True):
        write(replace(result, relation=first.relation + suffix), output, decimals=arguments.decimal)
        if isinstance(scheme, Imputer) and scheme.name != "null":
            with speaking_flags(of_weka=True):
                for complaint in scheme.summarize(table).warnings():
                    say(f"weka-impute: {complaint}")


def _parser() -> Parser:
    schemes = {scheme.weka_scheme or name: scheme for name, scheme in methods().items()}
    makers = {scheme.weka_scheme or name: scheme for name, scheme in injectors().items()}
    epilog = listing("imputation schemes", schemes) + "\n\n" + listing("injection schemes", makers)
    parser = Parser("filter", "Run a command line of the original WEKA packages.", epilog=epilog)
    parser.add_argument("filter", metavar="FILTER_CLASS", help=f"{' or '.join(_FILTERS)}, short or in full.")
    parser.add_argument("-algorithm", metavar='"SCHEME OPTIONS"', help="By default nothing is changed.")
    parser.add_argument(
        "-c", metavar="CLASS", default="none", help="first, last or a number. By default none."
    )
    parser.add_argument("-decimal", type=digits, metavar="N", help="Round the fills to N decimals.")
    parser.add_argument(
        "-i", metavar="IN", default="-", help="The first batch, which the scheme learns from."
    )
    parser.add_argument("-o", metavar="OUT", default="-", help="Its output; by default standard output.")
    parser.add_argument("-b", action="store_true", help="Batch mode: filter a second file too.")
    parser.add_argument("-r", metavar="IN2", help="The second batch.")
    parser.add_argument("-s", metavar="OUT2", help="Its output; by default standard output.")
    parser.add_argument("--jobs", type=int, metavar="N", help="Number of threads; all cores by default.")
    # WEKA's filters take these, and they change no cell.
    parser.add_argument(
        "-output-debug-info", "-do-not-check-capabilities", action="count", help=argparse.SUPPRESS
    )
    return parser


def _find_filter(name: str) -> str:
    for known in _FILTERS:
        if f".{_PACKAGE}.{known}".endswith(f".{name.removeprefix('.')}"):
            return known
    raise ImputeError(f"there is no filter {name!r}: use {' or '.join(_FILTERS)}")


def _batches(arguments: argparse.Namespace) -> list[tuple[str, str]]:
    if arguments.b != (arguments.r is not None) or (arguments.s and not arguments.b):
        raise ImputeError("a second batch needs -b, -r IN2 and -s OUT2 together")
    return [(arguments.i, arguments.o), *[(arguments.r, arguments.s or "-")] * arguments.b]


def _check_outputs(batches: list[tuple[str, str]], destructive: bool) -> None:
    check_outputs([output for _, output in batches])
    for (_, output), (other, _) in permutations(batches, 2):
        if other != "-":
            check_outputs([output], [other])
    for source, output in batches:
        check_in_place(source, output, destructive)

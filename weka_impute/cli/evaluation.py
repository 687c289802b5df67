"""`weka-impute describe`, `score`, `compare` and `rank`: the commands that print a result."""

import argparse
from collections.abc import Sequence
from pathlib import Path

import weka_impute as wi  # so that each command loads only what it calls
from weka_impute import ImputeError, ReadOptions, Result, read
from weka_impute.cli.console import showing_progress
from weka_impute.cli.files import (
    add_input_argument,
    add_reading_arguments,
    check_outputs,
    input_name,
    read_input,
)
from weka_impute.cli.parsing import Parser, given, listing
from weka_impute.common.columns import find_columns, with_class
from weka_impute.io.atomic import replacing

_FORMATS = ("text", "csv", "tsv", "json")
_ENDINGS = {"": "text", ".txt": "text", ".log": "text", ".csv": "csv", ".tsv": "tsv", ".json": "json"}


def describe(words: list[str]) -> None:
    parser = Parser(
        "describe",
        "Show a table's gaps by column, their common patterns, and what they depend on.",
        usage="%(prog)s IN [options]",
    )
    add_input_argument(parser)
    parser.add_argument(
        "--class", dest="class_column", metavar="COLUMN", help="The class: a name, first, last or none."
    )
    _add_result_arguments(parser, ("columns", "patterns", "values", "gaps"), report=True)
    arguments = parser.parse_args(words)
    _check_result_arguments(arguments, [arguments.input])
    table = read_input(arguments)
    description = wi.describe(table, class_column=arguments.class_column)
    if arguments.report:
        wi.write_description_report(arguments.report, table, description, name=input_name(arguments))
    _write_result(description, arguments)


def score(words: list[str]) -> None:
    parser = Parser(
        "score", "Measure a fill against the true values.", usage="%(prog)s TRUE HOLED FILLED [options]"
    )
    parser.add_argument("true", metavar="TRUE", help="The table with the true values.")
    parser.add_argument("holed", metavar="HOLED", help="The same table with gaps, as inject makes it.")
    parser.add_argument("filled", metavar="FILLED", help="That table with its gaps filled, by any program.")
    parser.add_argument(
        "--class",
        dest="class_column",
        metavar="COLUMN",
        help="The class, which counts only if it was filled: a name, first, last or none.",
    )
    parser.add_argument("--ordinal", metavar="COLUMNS", help="Nominal columns whose labels are in order.")
    _add_result_arguments(parser, ("measures", "columns"))
    arguments = parser.parse_args(words)
    paths = arguments.true, arguments.holed, arguments.filled
    if paths.count("-") > 1:
        raise ImputeError("only one table can come from standard input: give files for the others")
    _check_result_arguments(arguments, paths)
    reading = given(arguments, ReadOptions)
    true = read(arguments.true, **reading)
    holed, filled = (read(path, like=true.attributes, **reading) for path in paths[1:])
    _write_result(
        wi.score(true, holed, filled, class_column=arguments.class_column, ordinal=arguments.ordinal),
        arguments,
    )


def compare(words: list[str]) -> None:
    arguments = _parse_compare(words)
    _check_result_arguments(arguments, [arguments.input])
    with showing_progress(arguments.quiet), wi.on_cluster(arguments.scheduler):
        table = read_input(arguments)
        comparison = wi.compare(table, arguments.methods, **given(arguments, wi.CompareOptions))
    if not comparison.methods:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in comparison.failures.items())
        raise ImputeError(f"every method failed. {reasons}")
    if arguments.report:
        wi.write_comparison_report(arguments.report, table, comparison, name=input_name(arguments))
    _write_result(comparison, arguments)


def _parse_compare(words: list[str]) -> argparse.Namespace:
    parser = _compare_parser()
    arguments, unknown = parser.parse_known_args(words)
    flags = {declared.cli for method in wi.methods().values() for declared in method.options().values()}
    if flags & {word.partition("=")[0] for word in unknown}:
        example = f"{(arguments.methods or ['NAME'])[-1]} {' '.join(unknown)}"
        raise ImputeError(f'a method\'s options go in quotes with its name: --method "{example}"')
    return parser.parse_args(words)


def _compare_parser() -> Parser:
    parser = Parser(
        "compare",
        "Hide known cells, fill them by several methods, and rank the methods.",
        epilog=listing(
            "methods (`weka-impute impute --method NAME --help` shows their options)", wi.methods()
        ),
        usage="%(prog)s IN [--method METHOD]... [options]",
    )
    add_input_argument(parser)
    parser.add_argument(
        "--method",
        "--methods",
        dest="methods",
        action="append",
        metavar="METHOD",
        help='Names such as auto,knn, or one method with its options, such as "knn --n-neighbors 3". May be '
        "given again. By default every native method that is quick on this table.",
    )
    parser.add_options("the experiment", wi.CompareOptions.options().values())
    parser.add_scheduler("the trials")
    _add_result_arguments(parser, ("methods", "accuracy", "columns"), report=True)
    return parser


def rank(words: list[str]) -> None:
    arguments = _rank_parser().parse_args(words)
    if arguments.plot and not arguments.plot.lower().endswith(".svg"):
        raise ImputeError(f"the plot is an SVG file: end its name in .svg, not {arguments.plot!r}")
    _check_result_arguments(arguments, [arguments.input], arguments.plot)
    table = read_input(arguments)
    ignored = find_columns(arguments.ignore or [], table.names)
    if (
        arguments.class_column
        and (naming := with_class(table, arguments.class_column).class_index) is not None
    ):
        ignored.append(naming)
    ranking = wi.rank(
        table,
        higher_is_better=not arguments.lower_is_better,
        control=arguments.control,
        alpha=arguments.alpha,
        ignore=ignored,
    )
    if arguments.plot:
        with replacing(arguments.plot) as stream:
            stream.write(ranking.plot().encode())
    _write_result(ranking, arguments)


def _rank_parser() -> Parser:
    parser = Parser(
        "rank",
        "Test whether methods differ over many data sets: Friedman, Iman-Davenport and Li.",
        usage="%(prog)s RESULTS.csv [options]",
    )
    parser.add_argument(
        "input",
        metavar="RESULTS.csv",
        help="A row for each data set and a column of scores for each method. Text columns name the rows.",
    )
    parser.add_argument("--lower-is-better", action="store_true", help="For errors, rather than accuracies.")
    parser.add_argument(
        "--control", metavar="METHOD", help="Compare the others with this; by default the best."
    )
    parser.add_argument(
        "--alpha", type=float, default=0.05, metavar="X", help="The tests' level. Default: 0.05."
    )
    parser.add_argument("--ignore", metavar="COLUMNS", help="Columns that are not to be ranked.")
    parser.add_argument(
        "--class", dest="class_column", metavar="COLUMN", help="A column that names the data sets, or none."
    )
    parser.add_argument("--plot", metavar="FILE.svg", help="Also draw the critical-difference diagram.")
    _add_result_arguments(parser, ("methods", "tests"))
    return parser


def _add_result_arguments(parser: Parser, tables: Sequence[str], report: bool = False) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        default="-",
        help="The file to write: .txt, .csv, .tsv or .json. By default standard output.",
    )
    parser.add_argument(
        "--format", type=str.lower, choices=_FORMATS, help="By default that of OUT's ending, else text."
    )
    parser.add_argument(
        "--table", choices=tables, help=f"Only this table. CSV holds one table, by default {tables[0]}."
    )
    if report:
        parser.add_argument("--report", metavar="FILE.html", help="Also write a page with plots.")
    add_reading_arguments(parser)


def _check_result_arguments(arguments: argparse.Namespace, inputs: Sequence[str], *more: str | None) -> None:
    """Before the work, so that none is lost. A result never takes the place of an input."""
    if _format(arguments) == "json" and arguments.table:
        raise ImputeError("JSON holds all tables: leave --table out, or use --format csv")
    outputs = [arguments.output, getattr(arguments, "report", None), *more]
    check_outputs(outputs, [name for name in inputs if name != "-"])


def _write_result(result: Result, arguments: argparse.Namespace) -> None:
    match _format(arguments):
        case "json":
            text = result.to_json()
        case "text":
            text = f"{result.sheet(arguments.table).text() if arguments.table else result}\n"
        case separated:
            text = result.sheet(arguments.table).csv("\t" if separated == "tsv" else ",")
    with replacing(arguments.output) as stream:
        stream.write(text.encode())


def _format(arguments: argparse.Namespace) -> str:
    ending = Path(arguments.output).suffix.lower()
    if not arguments.format and ending not in _ENDINGS:
        page = "; for a page, use --report" * ("report" in arguments)
        raise ImputeError(
            f"cannot write a result as {ending}: end the name in .txt, .csv, .tsv or .json{page}"
        )
    return arguments.format or _ENDINGS[ending]

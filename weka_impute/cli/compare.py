"""`weka-impute compare`."""

import argparse

from weka_impute.cli.console import showing_progress
from weka_impute.cli.parsing import Parser, given, listing
from weka_impute.cli.results import add_result_arguments, check_result_arguments, write_result
from weka_impute.cli.scheduler import add_scheduler_argument
from weka_impute.cli.tables import add_input_argument, input_name, read_input
from weka_impute.core.cluster.mapping import on_cluster
from weka_impute.errors import ImputeError
from weka_impute.evaluation import candidates
from weka_impute.evaluation.compare_options import CompareOptions
from weka_impute.evaluation.comparing import compare
from weka_impute.evaluation.report.pages import write_comparison_report
from weka_impute.imputers import methods


def run(words: list[str]) -> None:
    arguments = _parse(words)
    check_result_arguments(arguments, [arguments.input])
    imputers = None if arguments.methods is None else candidates.named(arguments.methods)
    with showing_progress(arguments.quiet), on_cluster(arguments.scheduler):
        table = read_input(arguments)
        comparison = compare(table, imputers, **given(arguments, CompareOptions))
    if not comparison.methods:
        reasons = "; ".join(f"{name}: {reason}" for name, reason in comparison.failures.items())
        raise ImputeError(f"every method failed. {reasons}")
    if arguments.report:
        write_comparison_report(arguments.report, table, comparison, name=input_name(arguments))
    write_result(comparison, arguments)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _parser()
    arguments, unknown = parser.parse_known_args(words)
    flags = {declared.cli for method in methods().values() for declared in method.options().values()}
    if flags & {word.partition("=")[0] for word in unknown}:
        example = f"{(arguments.methods or ['NAME'])[-1]} {' '.join(unknown)}"
        raise ImputeError(f'a method\'s options go in quotes with its name: --method "{example}"')
    return parser.parse_args(words)


def _parser() -> Parser:
    parser = Parser(
        "compare",
        "Hide known cells, fill them by several methods, and rank the methods.",
        epilog=listing("methods (`weka-impute impute --method NAME --help` shows their options)", methods()),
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
    parser.add_options("the experiment", CompareOptions.options().values())
    add_scheduler_argument(parser, "the trials")
    add_result_arguments(parser, ("methods", "accuracy", "columns"), report=True)
    return parser

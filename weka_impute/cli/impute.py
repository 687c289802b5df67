"""`weka-impute impute`."""

import argparse
import time
from typing import Any

from weka_impute.cli.console import say, showing_progress
from weka_impute.cli.draws import add_draws_argument, prepare_draws, write_draws
from weka_impute.cli.outputs import check_in_place, check_outputs
from weka_impute.cli.parsing import Parser, choose, given, listing, parse_for, peek
from weka_impute.cli.scheduler import add_scheduler_argument, check_scheduler
from weka_impute.cli.side_outputs import (
    add_side_outputs,
    check_side_outputs,
    needs_whole_table,
    write_selection,
    write_side_outputs,
)
from weka_impute.cli.summaries import summary_text
from weka_impute.cli.tables import add_table_arguments, digits, read_input
from weka_impute.core.cluster.mapping import on_cluster
from weka_impute.core.summary import Summary
from weka_impute.errors import ImputeError
from weka_impute.imputers import Imputer, methods
from weka_impute.io.files import write
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Table

DEFAULT_METHOD = "auto"


def run(words: list[str]) -> None:
    started = time.perf_counter()
    method = choose(peek(words, "--method") or DEFAULT_METHOD, methods(), "--method")
    arguments = parse_for(_parser(method), words, methods(), "--method")
    settings = given(arguments, method)
    imputer = _load(arguments, method, settings) if arguments.model else method(**settings)
    imputer.check_options()
    check_outputs([arguments.output], [arguments.model])
    check_in_place(arguments.input, arguments.output)
    check_side_outputs(imputer, arguments)
    check_scheduler(imputer, arguments)
    if arguments.draws is not None:
        imputer = prepare_draws(imputer, arguments)
    streams = arguments.model and arguments.draws is None and not needs_whole_table(arguments)
    with showing_progress(arguments.quiet), on_cluster(arguments.scheduler):
        if streams:
            reading = given(arguments, ReadOptions) | {"decimals": arguments.decimal}
            summary = imputer.transform_file(arguments.input, arguments.output, **reading)
        else:
            table = _read_and_fit(imputer, arguments)
            if arguments.draws is not None:
                write_draws(imputer, table, arguments, started)
                return
            summary = _fill(imputer, table, arguments)
        write_selection(imputer, arguments)
    if not arguments.quiet:
        say(summary_text(summary, time.perf_counter() - started))


def _read_and_fit(imputer: Imputer, arguments: argparse.Namespace) -> Table:
    if arguments.model:
        return read_input(arguments, like=[column.attribute for column in imputer.fitted_.view.columns])
    table = read_input(arguments)
    imputer.fit(table)
    if arguments.save:
        imputer.save(arguments.save)
    return table


def _fill(imputer: Imputer, table: Table, arguments: argparse.Namespace) -> Summary:
    filled = imputer.transform(table)
    write(filled, arguments.output, decimals=arguments.decimal, n_jobs=imputer.n_jobs)
    write_side_outputs(imputer, table, filled, arguments)
    return imputer.summarize(table)


def _parser(method: type[Imputer]) -> Parser:
    epilog = listing("methods (`--method NAME --help` shows a method's options)", methods())
    parser = Parser(
        "impute", "Fill the gaps of a table.", epilog=epilog, usage="%(prog)s IN [-o OUT] [options]"
    )
    add_table_arguments(parser)
    parser.add_argument(
        "--method", metavar="NAME", help=f"One of those listed below. Default: {DEFAULT_METHOD}."
    )
    parser.add_argument(
        "--decimal", "-decimal", type=digits, metavar="N", help="Round the fills to N decimals."
    )
    model = parser.add_mutually_exclusive_group()
    model.add_argument("--save", metavar="MODEL", help="Also save the fitted model.")
    model.add_argument(
        "--model", metavar="MODEL", help="Fill from a saved model in constant memory, and learn nothing."
    )
    parser.add_argument("--trusted", action="store_true", help="Let the saved model name any WEKA class.")
    add_draws_argument(parser)
    add_side_outputs(parser)
    add_scheduler_argument(parser, "--select")
    options = method.options().values()
    parser.add_options("any method", (o for o in options if o.name in Imputer.options()))
    parser.add_options(f"--method {method.name}", (o for o in options if o.name not in Imputer.options()))
    return parser


def _load(arguments: argparse.Namespace, method: type[Imputer], settings: dict[str, Any]) -> Imputer:
    from weka_impute.imputers.loading import load

    # A seed still matters to draws, which are made afresh.
    free = {"n_jobs", "add_indicator"} | ({"random_state"} if arguments.draws else set())
    fixed = ["--method"] * bool(arguments.method) + [
        method.options()[n].cli for n in settings if n not in free
    ]
    if fixed:
        raise ImputeError(
            f"{fixed[0]} was settled when the model was fitted: leave it out, or fit again without --model"
        )
    return load(arguments.model, trusted=arguments.trusted).set_params(**{"n_jobs": None} | settings)

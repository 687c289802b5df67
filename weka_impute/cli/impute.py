"""`weka-impute impute`."""

import argparse
import time
import warnings
from typing import Any

import weka_impute as wi  # for what few runs need, and so loads on first use
from weka_impute import (
    AutoImputer,
    ImputeError,
    Imputer,
    MLPImputer,
    NotApplicableWarning,
    ReadOptions,
    Summary,
    SVMImputer,
    Table,
    methods,
    on_cluster,
    write,
)
from weka_impute.cli.console import say, showing_progress
from weka_impute.cli.draws import add_draws_arguments, prepare_draws, write_draws
from weka_impute.cli.files import (
    add_table_arguments,
    check_in_place,
    check_outputs,
    digits,
    input_name,
    read_input,
)
from weka_impute.cli.parsing import Parser, choose, given, listing, parse_for, peek
from weka_impute.io.atomic import replacing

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
    _check_side_outputs(imputer, arguments)
    if arguments.scheduler is not None and (arguments.model or not _selects(imputer)):
        raise ImputeError("--scheduler goes with --select, when --method mlp or svm is fitted")
    imputer = prepare_draws(imputer, arguments)
    if arguments.draws is None and not arguments.quiet:
        warnings.simplefilter("ignore", NotApplicableWarning)  # the summary says it
    streams = (
        arguments.model
        and arguments.draws is None
        and not (arguments.report or arguments.confidence or arguments.mark_fills)
    )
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
        _write_selection(imputer, arguments)
    if not arguments.quiet:
        say(summary.text(time.perf_counter() - started))


def _read_and_fit(imputer: Imputer, arguments: argparse.Namespace) -> Table:
    if arguments.model:
        return read_input(arguments, like=imputer.attributes_)
    table = read_input(arguments)
    imputer.fit(table)
    if arguments.save:
        imputer.save(arguments.save)
        if wi.holds_training_rows(imputer) and not arguments.quiet:
            say(f"{arguments.save} holds rows of the table: share it only with those who may see them.")
    return table


def _fill(imputer: Imputer, table: Table, arguments: argparse.Namespace) -> Summary:
    filled = imputer.transform(table)
    write(
        filled,
        arguments.output,
        decimals=arguments.decimal,
        mark_fills=arguments.mark_fills,
        n_jobs=imputer.n_jobs,
    )
    _write_side_outputs(imputer, table, filled, arguments)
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
    parser.add_argument(
        "--mark-fills", action="store_true", help="Colour the filled cells of an Excel output."
    )
    model = parser.add_mutually_exclusive_group()
    model.add_argument("--save", metavar="MODEL", help="Also save the fitted model.")
    model.add_argument(
        "--model", metavar="MODEL", help="Fill from a saved model in constant memory, and learn nothing."
    )
    parser.add_argument("--trusted", action="store_true", help="Let the saved model name any WEKA class.")
    add_draws_arguments(parser)
    _add_side_outputs(parser)
    parser.add_scheduler("--select")
    options = method.options().values()
    parser.add_options("any method", (o for o in options if o.name in Imputer.options()))
    parser.add_options(f"--method {method.name}", (o for o in options if o.name not in Imputer.options()))
    return parser


def _load(arguments: argparse.Namespace, method: type[Imputer], settings: dict[str, Any]) -> Imputer:
    # A seed still matters to draws, which are made afresh.
    free = {"n_jobs", "add_indicator"} | ({"random_state"} if arguments.draws else set())
    fixed = ["--method"] * bool(arguments.method) + [
        method.options()[n].cli for n in settings if n not in free
    ]
    if fixed:
        raise ImputeError(
            f"{fixed[0]} was settled when the model was fitted: leave it out, or fit again without --model"
        )
    return wi.load(arguments.model, trusted=arguments.trusted).set_params(**{"n_jobs": None} | settings)


def _add_side_outputs(parser: Parser) -> None:
    parser.add_argument("--report", metavar="FILE.html", help="Also write a page with plots of the result.")
    parser.add_argument(
        "--confidence",
        metavar="FILE",
        help="Also write a table with the chance that each fill is right: the true label, or a number within "
        "a quarter of a standard deviation. For the method auto.",
    )
    parser.add_argument(
        "--selection", metavar="FILE.csv", help="Also write the results of --select. For mlp and svm."
    )


def _check_side_outputs(imputer: Imputer, arguments: argparse.Namespace) -> None:
    files = [arguments.report, arguments.confidence, arguments.selection]
    check_outputs([arguments.save, *files], [arguments.input, arguments.output, arguments.model])
    if arguments.draws is not None and (arguments.confidence or arguments.selection):
        raise ImputeError("--confidence and --selection describe one fill: leave out --draws")
    if arguments.mark_fills and (
        arguments.draws is not None or not arguments.output.lower().endswith((".xlsx", ".xlsm"))
    ):
        raise ImputeError("--mark-fills goes with one output that ends in .xlsx")
    if arguments.confidence and not isinstance(imputer, AutoImputer):
        raise ImputeError(f"--confidence goes with the method auto, not {imputer.name}")
    if arguments.selection and not _selects(imputer):
        raise ImputeError("--selection goes with --select, for --method mlp or svm")


def _selects(imputer: Imputer) -> bool:
    return isinstance(imputer, MLPImputer | SVMImputer) and imputer.selects


def _write_side_outputs(imputer: Imputer, table: Table, filled: Table, arguments: argparse.Namespace) -> None:
    if arguments.confidence and isinstance(imputer, AutoImputer):
        write(imputer.confidence(table), arguments.confidence, n_jobs=imputer.n_jobs)
    if arguments.report:
        summary = imputer.summarize(table)
        wi.write_imputation_report(arguments.report, table, filled, summary, name=input_name(arguments))


def _write_selection(imputer: Imputer, arguments: argparse.Namespace) -> None:
    if arguments.selection and isinstance(imputer, MLPImputer | SVMImputer):
        lines = imputer.selection_
        sheet = wi.Sheet(
            "Selection", tuple(lines[0]) if lines else (), [list(line.values()) for line in lines]
        )
        with replacing(arguments.selection) as stream:
            stream.write(sheet.csv().encode())

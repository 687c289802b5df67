"""`weka-impute impute`."""

import argparse
import time

from weka_impute.cli.console import say, showing_progress, summary_text
from weka_impute.cli.parsing import Parser, choose, given, listing, parse_for, peek
from weka_impute.cli.tables import add_table_arguments, check_outputs, digits, read_input
from weka_impute.errors import ImputeError
from weka_impute.imputers import Imputer, methods
from weka_impute.io.files import write

DEFAULT_METHOD = "irssi"


def run(words: list[str]) -> None:
    started = time.perf_counter()
    method = choose(peek(words, "--method") or DEFAULT_METHOD, methods(), "--method")
    arguments = parse_for(_parser(method), words, methods(), "--method")
    check_outputs([arguments.output], [arguments.model])
    check_outputs([arguments.save], [arguments.input, arguments.output])
    with showing_progress(arguments.quiet):
        if arguments.model:
            imputer = _load(arguments, method)
            table = read_input(arguments, like=[column.attribute for column in imputer.fitted_.view.columns])
        else:
            imputer = method(**given(arguments, method))
            imputer.check_options()
            table = read_input(arguments)
            imputer.fit(table)
        filled = imputer.transform(table)
        if arguments.save:
            imputer.save(arguments.save)
        write(filled, arguments.output, decimals=arguments.decimal, n_jobs=imputer.n_jobs)
    if not arguments.quiet:
        say(summary_text(imputer.summarize(table), time.perf_counter() - started))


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
    model.add_argument("--model", metavar="MODEL", help="Fill from a saved model, and learn nothing.")
    parser.add_argument("--trusted", action="store_true", help="Let the saved model name any WEKA class.")
    options = method.options().values()
    parser.add_options("any method", (o for o in options if o.name in Imputer.options()))
    parser.add_options(f"--method {method.name}", (o for o in options if o.name not in Imputer.options()))
    return parser


def _load(arguments: argparse.Namespace, method: type[Imputer]) -> Imputer:
    from weka_impute.imputers.saving import load

    settings = given(arguments, method)
    fixed = [method.options()[name].cli for name in settings if name not in ("n_jobs", "add_indicator")]
    if arguments.method or fixed:
        flag = "--method" if arguments.method else fixed[0]
        raise ImputeError(
            f"{flag} was settled when the model was fitted: leave it out, or fit again without --model"
        )
    return load(arguments.model, trusted=arguments.trusted).set_params(**{"n_jobs": None} | settings)

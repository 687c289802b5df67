"""The output arguments of the commands that print a result."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from weka_impute.cli.outputs import check_outputs
from weka_impute.cli.parsing import Parser
from weka_impute.cli.tables import add_reading_arguments
from weka_impute.errors import ImputeError
from weka_impute.evaluation.results import Result
from weka_impute.io.atomic import replacing

_FORMATS = ("text", "csv", "tsv", "json")
_ENDINGS = {"": "text", ".txt": "text", ".log": "text", ".csv": "csv", ".tsv": "tsv", ".json": "json"}


def add_result_arguments(parser: Parser, tables: Sequence[str], report: bool = False) -> None:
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


def check_result_arguments(arguments: argparse.Namespace, inputs: Sequence[str], *more: str | None) -> None:
    """Before the work, so that none is lost. A result never takes the place of an input."""
    if _format(arguments) == "json" and arguments.table:
        raise ImputeError("JSON holds all tables: leave --table out, or use --format csv")
    outputs = [arguments.output, getattr(arguments, "report", None), *more]
    check_outputs(outputs, [name for name in inputs if name != "-"])


def write_result(result: Result, arguments: argparse.Namespace) -> None:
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

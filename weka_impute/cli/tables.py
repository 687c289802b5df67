"""The input and output arguments that commands share."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from weka_impute.cli.parsing import Parser, given
from weka_impute.io.files import read
from weka_impute.io.read_options import ReadOptions
from weka_impute.io.sources import writable_name
from weka_impute.table import Attribute, Table


def add_input_argument(parser: Parser) -> None:
    parser.add_argument(
        "input", metavar="IN", help="An ARFF, CSV, TSV or Parquet file, or - for standard input."
    )


def add_table_arguments(parser: Parser) -> None:
    add_input_argument(parser)
    parser.add_argument(
        "-o",
        "--output",
        metavar="OUT",
        default="-",
        help="The file to write, in the format of its ending. By default standard output.",
    )
    add_reading_arguments(parser)


def add_reading_arguments(parser: Parser) -> None:
    parser.add_argument("-q", "--quiet", action="store_true", help="Show no progress and no summary.")
    parser.add_options("reading", ReadOptions.options().values())


def read_input(arguments: argparse.Namespace, like: Sequence[Attribute] = ()) -> Table:
    jobs = getattr(arguments, "n_jobs", None)
    return read(arguments.input, like=like, n_jobs=jobs, **given(arguments, ReadOptions))


def input_name(arguments: argparse.Namespace) -> str:
    return "standard input" if arguments.input == "-" else writable_name(Path(arguments.input).name)


def digits(text: str) -> int:
    if not text.isascii() or not text.isdigit():
        raise argparse.ArgumentTypeError(f"it must be a whole number of at least 0, not {text!r}")
    return int(text)

"""The input and output arguments that commands share."""

import argparse
import os
from collections.abc import Sequence
from pathlib import Path

from weka_impute.cli.parsing import Parser, given
from weka_impute.errors import ImputeError
from weka_impute.io.files import read
from weka_impute.io.read_options import ReadOptions
from weka_impute.table import Attribute, Table


def add_table_arguments(parser: Parser) -> None:
    parser.add_argument(
        "input", metavar="IN", help="An ARFF, CSV, TSV or Parquet file, or - for standard input."
    )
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
    return "standard input" if arguments.input == "-" else Path(arguments.input).name


def digits(text: str) -> int:
    if not text.isascii() or not text.isdigit():
        raise argparse.ArgumentTypeError(f"it must be a whole number of at least 0, not {text!r}")
    return int(text)


def check_outputs(outputs: Sequence[str | None], spared: Sequence[str | None] = ()) -> None:
    """Refuse now what would fail, or overwrite something, only once the work is done."""
    taken = {os.path.realpath(name) for name in spared if name}
    for name in filter(None, outputs):
        path = Path(name).expanduser()
        if name != "-" and not path.parent.is_dir():
            raise ImputeError(f"cannot write {name}: there is no folder {path.parent}; create it first")
        if os.path.realpath(path) in taken and name != os.devnull:
            place = "standard output" if name == "-" else name
            raise ImputeError(f"{place} is named for two different things: give each a file of its own")
        taken.add(os.path.realpath(path))

"""The input and output arguments that commands share.

An output that would fail, or would overwrite something that is needed, is refused before the work.
"""

import argparse
import os
import stat
from collections.abc import Hashable, Sequence
from pathlib import Path

from weka_impute import Attribute, ImputeError, ReadOptions, Table, read
from weka_impute.cli.parsing import Parser, given
from weka_impute.common.wording import printable
from weka_impute.io.atomic import STANDARD_OUTPUT, check_writable, expanded


def add_input_argument(parser: Parser) -> None:
    parser.add_argument(
        "input",
        metavar="IN",
        help="An ARFF, CSV, TSV, JSON lines, Parquet, Excel, Stata or SPSS file, or - for standard input.",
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
    return "standard input" if arguments.input == "-" else printable(Path(arguments.input).name, 255)


def digits(text: str) -> int:
    if not text.isascii() or not text.isdigit():
        raise argparse.ArgumentTypeError(f"it must be a whole number of at least 0, not {text!r}")
    return int(text)


def check_outputs(outputs: Sequence[str | None], spared: Sequence[str | None] = ()) -> None:
    """Each output must be writable, and be none of the others and none of the `spared`, by any name."""
    taken = {_identity(name) for name in spared if name}
    for name in filter(None, outputs):
        check_writable(name)
        if _identity(name) in taken and name != os.devnull:
            place = "standard output" if name == "-" else name
            raise ImputeError(f"{place} is named for two different things: give each a file of its own")
        taken.add(_identity(name))


def check_in_place(source: str, output: str, destructive: bool = False) -> None:
    """A result may replace its own input, but not be added to it, nor replace it with less than it had."""
    if output in STANDARD_OUTPUT and _is_file(1) and _same(source, 1):
        raise ImputeError("standard output leads into the input file: name the output with -o instead")
    if destructive and _is_file(output) and _same(source, output):
        raise ImputeError(f"{output} is the input, whose values would be lost: give the output another name")


def _same(source: str, output: str | int) -> bool:
    return _identity(0 if source == "-" else source) == _identity(output)


def _identity(place: str | int) -> Hashable:
    """The same for all of a file's names: links, `~`, and other letter case where that does not count."""
    place = 1 if place in STANDARD_OUTPUT else place
    if status := _status(place):
        return status.st_dev, status.st_ino
    return place if isinstance(place, int) else os.path.realpath(expanded(place))


def _is_file(place: str | int) -> bool:
    status = _status(place)
    return status is not None and stat.S_ISREG(status.st_mode)


def _status(place: str | int) -> os.stat_result | None:
    try:
        return os.stat(place if isinstance(place, int) else expanded(place))  # noqa: PTH116
    except OSError:
        return None

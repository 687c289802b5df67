"""The flag `--scheduler`, which is no option of any method and so is never saved."""

import argparse

from weka_impute.cli.parsing import Parser
from weka_impute.errors import ImputeError
from weka_impute.imputers.base import Imputer
from weka_impute.imputers.base.selecting import SelectingImputer


def add_scheduler_argument(parser: Parser, work: str) -> None:
    parser.add_argument(
        "--scheduler",
        metavar="ADDRESS",
        help=f"Run {work} on the workers of this Dask scheduler, such as tcp://127.0.0.1:8786.",
    )


def check_scheduler(imputer: Imputer, arguments: argparse.Namespace) -> None:
    """Of all that `impute` does, only a selection runs on a cluster."""
    selects = isinstance(imputer, SelectingImputer) and imputer.selects and not arguments.model
    if arguments.scheduler is not None and not selects:
        raise ImputeError("--scheduler goes with --select, when --method mlp or svm is fitted")

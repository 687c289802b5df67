"""`weka-impute impute --draws M`: several completed files, numbered, beside OUT."""

import argparse
import os
import re
import time
from dataclasses import replace
from pathlib import Path

from weka_impute import ImputeError, Imputer, Summary, Table, Training, write
from weka_impute.cli.console import say
from weka_impute.cli.files import check_outputs
from weka_impute.common.wording import count
from weka_impute.imputers.base.drawing import Drawing, check_count
from weka_impute.multiple_imputation import DrawsOnly


def add_draws_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--draws",
        type=int,
        metavar="M",
        help="Multiple imputation: write M tables with different plausible values in the gaps. "
        "With -o out.csv they are out-1.csv, out-2.csv and so on.",
    )


def prepare_draws(imputer: Imputer, arguments: argparse.Namespace) -> Drawing:
    """The imputer to draw with. It refuses, before any work, what could not be drawn or written."""
    check_count(arguments.draws)
    if not isinstance(imputer, Drawing):
        remedy = "save one with --method auto" if arguments.model else "leave out --method"
        raise ImputeError(
            f"--draws goes with the method auto, since {imputer.name} has only one fill for a gap: {remedy}"
        )
    paths = draw_paths(arguments.output, arguments.draws)
    # Only a file that the user has named may replace the input.
    spared = [arguments.model, arguments.save, arguments.input if len(paths) > 1 else None]
    check_outputs(paths, spared)
    if arguments.model or arguments.save:
        return imputer
    return DrawsOnly(**{name: getattr(imputer, name) for name in DrawsOnly.options()})


def write_draws(imputer: Imputer, table: Table, arguments: argparse.Namespace, started: float) -> None:
    """Write the draws of what `prepare_draws` gave, once it is fitted, and say what happened."""
    assert isinstance(imputer, Drawing)
    paths = draw_paths(arguments.output, arguments.draws)
    for path, drawn in zip(paths, imputer.iter_draws(table, len(paths)), strict=True):
        write(drawn, path, decimals=arguments.decimal, n_jobs=imputer.n_jobs)
    if not arguments.quiet:
        say(_summary(imputer.summarize(table), paths, time.perf_counter() - started))
    if stale := _other_draws(arguments.output, paths):
        say(f"Not from this run, so keep out of the pooling: {_listed(stale)}.")


def draw_paths(output: str, n_draws: int) -> list[str]:
    """One draw goes to `output` itself. More are numbered so that they sort.

    >>> draw_paths("out.csv.gz", 10)[::9]
    ['out-01.csv.gz', 'out-10.csv.gz']
    """
    if n_draws == 1:
        return [output]
    path = Path(output).expanduser()
    if output == "-" or output.startswith("/dev/fd/") or output == "/dev/stdout":
        raise ImputeError(
            f"{n_draws} draws are {n_draws} tables, and standard output takes one: name a file, as in "
            "-o out.csv, which writes out-1.csv, out-2.csv and so on"
        )
    if output.endswith(("/", os.sep)) or (path.exists() and not path.is_file()):
        raise ImputeError(f"cannot number the draws after {output}: give the name of a file, such as out.csv")
    stem, ending = _split(path.name)
    numbers = (str(number + 1).zfill(len(str(n_draws))) for number in range(n_draws))
    return [str(path.with_name(f"{stem}-{number}{ending}")) for number in numbers]


def _split(name: str) -> tuple[str, str]:
    found = re.search(r"(?<=.)(\.[a-z]+)?(\.gz)?$", name, re.IGNORECASE)
    return (name[: found.start()], found.group()) if found else (name, "")


def _other_draws(output: str, paths: list[str]) -> list[str]:
    """Files, as from an earlier run with more draws, that a pattern such as out-*.csv would also find."""
    if len(paths) == 1:
        return []
    path = Path(output).expanduser()
    numbered = re.compile("-[0-9]+".join(map(re.escape, _split(path.name))))
    return sorted({str(file) for file in path.parent.glob("*") if numbered.fullmatch(file.name)} - set(paths))


def _listed(paths: list[str]) -> str:
    return ", ".join(paths if len(paths) <= 3 else [paths[0], "...", paths[-1]])


def _summary(summary: Summary, paths: list[str], seconds: float) -> str:
    # The estimated errors are those of the single fill, not of a draw.
    lines = [replace(summary, method=count(len(paths), "draw"), training=Training()).text(seconds)]
    if summary.class_column is not None:
        lines.append(
            f"If your analysis relates {summary.class_column!r} to other columns, draw with --class none: "
            "draws that never saw it weaken those relations."
        )
    if len(paths) > 1:
        lines.append(f"Wrote {_listed(paths)}. Analyse each, and combine the results with weka_impute.pool.")
    return "\n".join(lines)

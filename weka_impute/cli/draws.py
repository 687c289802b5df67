"""`weka-impute impute --draws M`: several completed files, numbered, beside OUT, or one stacked file."""

import argparse
import os
import re
import time
from pathlib import Path

import weka_impute as wi  # for what few runs need, and so loads on first use
from weka_impute import AutoImputer, DrawOptions, Draws, DrawsOnly, ImputeError, Imputer, Table, write
from weka_impute.cli.console import say
from weka_impute.cli.files import check_outputs, input_name
from weka_impute.cli.parsing import Parser, given
from weka_impute.common.wording import count, printable

_MOST_MODELS = 20


def add_draws_arguments(parser: Parser) -> None:
    parser.add_argument(
        "--draws",
        type=int,
        metavar="M",
        help="Multiple imputation: write M tables with different plausible values in the gaps. "
        "With -o out.csv they are out-1.csv, out-2.csv and so on.",
    )
    parser.add_argument(
        "--stacked",
        action="store_true",
        help="With --draws, write one table: the input and then each draw, told apart by .imp and .id.",
    )
    parser.add_options("--draws", DrawOptions.options().values())


def prepare_draws(imputer: Imputer, arguments: argparse.Namespace) -> Imputer:
    """The imputer to go on with. It refuses, before any work, what could not be drawn or written."""
    if arguments.draws is None:
        flags = [DrawOptions.options()[name].cli for name in given(arguments, DrawOptions)]
        if flags := flags + ["--stacked"] * arguments.stacked:
            raise ImputeError(f"{flags[0]} goes with --draws: add the number of draws, as in --draws 20")
        return imputer
    if arguments.draws < 1:
        raise ImputeError(f"--draws must be at least 1, not {arguments.draws}")
    if not isinstance(imputer, AutoImputer):
        remedy = "save one with --method auto" if arguments.model else "leave out --method"
        raise ImputeError(
            f"--draws goes with the method auto, since {imputer.name} has only one fill for a gap: {remedy}"
        )
    paths = _paths(arguments)
    # Only a plain copy, in a file that the user has named, may replace the input.
    spares_input = len(paths) > 1 or arguments.stacked
    check_outputs(
        paths, [arguments.model, arguments.save, arguments.report, arguments.input if spares_input else None]
    )
    needs_fill = imputer.changed_options().keys() - DrawsOnly.options().keys() - {"effort", "fills"}
    return imputer if arguments.model or arguments.save or needs_fill else DrawsOnly.like(imputer)


def write_draws(imputer: Imputer, table: Table, arguments: argparse.Namespace, started: float) -> None:
    """Write the draws of what `prepare_draws` gave, once it is fitted, and say what happened."""
    assert isinstance(imputer, AutoImputer | DrawsOnly)
    draws, paths = (
        imputer.iter_draws(table, arguments.draws, **given(arguments, DrawOptions)),
        _paths(arguments),
    )
    for path, drawn in zip(
        paths, [wi.stack_draws(table, draws)] if arguments.stacked else draws, strict=True
    ):
        write(drawn, path, decimals=arguments.decimal, n_jobs=imputer.n_jobs)
    if arguments.report:
        wi.write_draws_report(arguments.report, table, draws, name=input_name(arguments))
    if not arguments.quiet:
        say(_summary(draws, paths, time.perf_counter() - started))
    if stale := _other_draws(arguments.output, paths):
        say(f"Not from this run, so keep out of the pooling: {_listed(stale)}.")


def _paths(arguments: argparse.Namespace) -> list[str]:
    return [arguments.output] if arguments.stacked else draw_paths(arguments.output, arguments.draws)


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
            "-o out.csv, which writes out-1.csv, out-2.csv and so on, or add --stacked"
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


def _summary(draws: Draws, paths: list[str], seconds: float) -> str:
    models = [f"  {printable(name)}: {printable(model, 160)}" for name, model in draws.models.items()]
    if (hidden := len(models) - _MOST_MODELS) > 0:
        models[_MOST_MODELS:] = [f"  and {count(hidden, 'more column')}"]
    lines = [draws.summary.text(seconds), *(["Models:", *models] if models else [])]
    if len(paths) > 1:
        lines.append(f"Wrote {_listed(paths)}. Analyse each, and combine the results with weka_impute.pool.")
    return "\n".join(lines)

"""`weka-impute study`."""

import argparse
from functools import partial
from typing import Any

from weka_impute import ImputeError, on_cluster
from weka_impute.cli.console import say, showing_progress
from weka_impute.cli.parsing import Parser, choose, default_text, given, listing, parse_for, parse_value
from weka_impute.common.wording import count
from weka_impute.options import Option
from weka_impute.studies.irssi import IRSSIStudy
from weka_impute.studies.mlp import MLPStudy

Study = IRSSIStudy | MLPStudy
STUDIES: dict[str, type[Study]] = {study.name: study for study in (IRSSIStudy, MLPStudy)}


def run(words: list[str]) -> None:
    epilog = listing("studies (`weka-impute study NAME --help` shows a study's options)", STUDIES)
    parser = Parser("study", "Rerun a paper's experiments.", epilog=epilog, usage="%(prog)s NAME [options]")
    if not words or words[0].startswith("-"):
        parser.parse_known_args(words)  # for --help
        parser.error(f"name the study first: {' or '.join(STUDIES)}")
    study = choose(words[0], STUDIES, "the study")
    _add_flags(parser, study)
    arguments = parse_for(parser, words[1:], STUDIES, "study")
    options = (study.quick_settings if arguments.quick else {}) | given(arguments, study)
    with showing_progress(), on_cluster(arguments.scheduler):
        result = study(**options).run(arguments.output)
    print(result)
    say(f"Wrote {count(len(result.outputs), 'file')} of tables and plots to {arguments.output}.")
    if result.failures:
        raise ImputeError(f"{count(len(result.failures), 'task')} failed. The first was {result.failures[0]}")


def _add_flags(parser: Parser, study: type[Study]) -> None:
    parser.add_argument(
        "-o",
        "--output",
        metavar="DIR",
        default=f"study-{study.name}",
        help="The folder for tables, plots and the records that let a run resume. Default: %(default)s.",
    )
    parser.add_argument("--quick", action="store_true", help="Only a small part, to see that it works.")
    parser.add_scheduler("the tasks")
    options = study.options().values()
    lists = [declared for declared in options if declared.repeatable and declared.role == "value"]
    parser.add_options("options", [declared for declared in options if declared not in lists])
    group = parser.add_argument_group("subsets, as lists with commas")
    for declared in lists:
        group.add_argument(
            declared.cli,
            dest=declared.name,
            action="extend",
            type=partial(_parse_list, declared),
            default=argparse.SUPPRESS,
            metavar="A,B",
            help=f"{declared.help} {default_text(declared)}",
        )


def _parse_list(declared: Option, text: str) -> list[Any]:
    return [parse_value(declared, word.strip()) for word in text.strip(", ").split(",")]

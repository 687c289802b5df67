"""The files that `weka-impute impute` writes on request, beside the filled table."""

import argparse

from weka_impute.cli.outputs import check_outputs
from weka_impute.cli.parsing import Parser
from weka_impute.cli.tables import input_name
from weka_impute.errors import ImputeError
from weka_impute.imputers.auto import AutoImputer
from weka_impute.imputers.base import Imputer
from weka_impute.imputers.base.selecting import SelectingImputer
from weka_impute.io.atomic import replacing
from weka_impute.io.files import write
from weka_impute.table import Table


def add_side_outputs(parser: Parser) -> None:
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


def check_side_outputs(imputer: Imputer, arguments: argparse.Namespace) -> None:
    files = [arguments.report, arguments.confidence, arguments.selection]
    check_outputs([arguments.save, *files], [arguments.input, arguments.output, arguments.model])
    if arguments.draws is not None and any(files):
        raise ImputeError("--report, --confidence and --selection describe one fill: leave out --draws")
    if arguments.confidence and not isinstance(imputer, AutoImputer):
        raise ImputeError(f"--confidence goes with the method auto, not {imputer.name}")
    if arguments.selection and not (isinstance(imputer, SelectingImputer) and imputer.selects):
        raise ImputeError("--selection goes with --select, for --method mlp or svm")


def needs_whole_table(arguments: argparse.Namespace) -> bool:
    return bool(arguments.report or arguments.confidence)


def write_side_outputs(imputer: Imputer, table: Table, filled: Table, arguments: argparse.Namespace) -> None:
    if arguments.confidence and isinstance(imputer, AutoImputer):
        write(imputer.confidence(table), arguments.confidence, n_jobs=imputer.n_jobs)
    if arguments.report:
        from weka_impute.evaluation.report.pages import write_imputation_report

        summary = imputer.summarize(table)
        write_imputation_report(arguments.report, table, filled, summary, name=input_name(arguments))


def write_selection(imputer: Imputer, arguments: argparse.Namespace) -> None:
    if arguments.selection and isinstance(imputer, SelectingImputer):
        from weka_impute.evaluation.sheets import Sheet

        lines = imputer.selection_
        sheet = Sheet("Selection", tuple(lines[0]) if lines else (), [list(line.values()) for line in lines])
        with replacing(arguments.selection) as stream:
            stream.write(sheet.csv().encode())

"""`weka-impute rank`."""

from weka_impute.cli.parsing import Parser
from weka_impute.cli.results import add_result_arguments, check_result_arguments, write_result
from weka_impute.cli.tables import read_input
from weka_impute.common.columns import find_columns, with_class
from weka_impute.errors import ImputeError
from weka_impute.evaluation.ranking import rank
from weka_impute.evaluation.report.plots import critical_difference_plot
from weka_impute.io.atomic import replacing


def run(words: list[str]) -> None:
    arguments = _parser().parse_args(words)
    if arguments.plot and not arguments.plot.lower().endswith(".svg"):
        raise ImputeError(f"the plot is an SVG file: end its name in .svg, not {arguments.plot!r}")
    check_result_arguments(arguments, [arguments.input], arguments.plot)
    table = read_input(arguments)
    ignored = find_columns(arguments.ignore or [], table.names)
    if (
        arguments.class_column
        and (naming := with_class(table, arguments.class_column).class_index) is not None
    ):
        ignored.append(naming)
    ranking = rank(
        table,
        higher_is_better=not arguments.lower_is_better,
        control=arguments.control,
        alpha=arguments.alpha,
        ignore=ignored,
    )
    if arguments.plot:
        with replacing(arguments.plot) as stream:
            stream.write(critical_difference_plot(ranking).encode())
    write_result(ranking, arguments)


def _parser() -> Parser:
    parser = Parser(
        "rank",
        "Test whether methods differ over many data sets: Friedman, Iman-Davenport and Li.",
        usage="%(prog)s RESULTS.csv [options]",
    )
    parser.add_argument(
        "input",
        metavar="RESULTS.csv",
        help="A row for each data set and a column of scores for each method. Text columns name the rows.",
    )
    parser.add_argument("--lower-is-better", action="store_true", help="For errors, rather than accuracies.")
    parser.add_argument(
        "--control", metavar="METHOD", help="Compare the others with this; by default the best."
    )
    parser.add_argument(
        "--alpha", type=float, default=0.05, metavar="X", help="The tests' level. Default: 0.05."
    )
    parser.add_argument("--ignore", metavar="COLUMNS", help="Columns that are not to be ranked.")
    parser.add_argument(
        "--class", dest="class_column", metavar="COLUMN", help="A column that names the data sets, or none."
    )
    parser.add_argument("--plot", metavar="FILE.svg", help="Also draw the critical-difference diagram.")
    add_result_arguments(parser, ("methods", "tests"))
    return parser

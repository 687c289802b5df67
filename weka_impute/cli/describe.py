"""`weka-impute describe`."""

from weka_impute.cli.parsing import Parser
from weka_impute.cli.results import add_result_arguments, check_result_arguments, write_result
from weka_impute.cli.tables import add_input_argument, input_name, read_input
from weka_impute.evaluation.describing import describe
from weka_impute.evaluation.report.pages import write_description_report


def run(words: list[str]) -> None:
    parser = Parser(
        "describe",
        "Show a table's gaps by column, their common patterns, and what they depend on.",
        usage="%(prog)s IN [options]",
    )
    add_input_argument(parser)
    parser.add_argument(
        "--class", dest="class_column", metavar="COLUMN", help="The class: a name, first, last or none."
    )
    add_result_arguments(parser, ("columns", "patterns", "values", "gaps"), report=True)
    arguments = parser.parse_args(words)
    check_result_arguments(arguments, [arguments.input])
    table = read_input(arguments)
    description = describe(table, class_column=arguments.class_column)
    if arguments.report:
        write_description_report(arguments.report, table, description, name=input_name(arguments))
    write_result(description, arguments)

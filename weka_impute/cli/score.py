"""`weka-impute score`."""

from weka_impute.cli.parsing import Parser, given
from weka_impute.cli.results import add_result_arguments, check_result_arguments, write_result
from weka_impute.errors import ImputeError
from weka_impute.evaluation.scoring import score
from weka_impute.io.files import read
from weka_impute.io.read_options import ReadOptions


def run(words: list[str]) -> None:
    parser = Parser(
        "score", "Measure a fill against the true values.", usage="%(prog)s TRUE HOLED FILLED [options]"
    )
    parser.add_argument("true", metavar="TRUE", help="The table with the true values.")
    parser.add_argument("holed", metavar="HOLED", help="The same table with gaps, as inject makes it.")
    parser.add_argument("filled", metavar="FILLED", help="That table with its gaps filled, by any program.")
    parser.add_argument(
        "--class",
        dest="class_column",
        metavar="COLUMN",
        help="The class, which counts only if it was filled: a name, first, last or none.",
    )
    parser.add_argument("--ordinal", metavar="COLUMNS", help="Nominal columns whose labels are in order.")
    add_result_arguments(parser, ("measures", "columns"))
    arguments = parser.parse_args(words)
    paths = arguments.true, arguments.holed, arguments.filled
    if paths.count("-") > 1:
        raise ImputeError("only one table can come from standard input: give files for the others")
    check_result_arguments(arguments, paths)
    reading = given(arguments, ReadOptions)
    true = read(arguments.true, **reading)
    holed, filled = (read(path, like=true.attributes, **reading) for path in paths[1:])
    write_result(
        score(true, holed, filled, class_column=arguments.class_column, ordinal=arguments.ordinal), arguments
    )

"""`weka-impute inject`."""

from weka_impute import write
from weka_impute.cli.console import say
from weka_impute.cli.files import add_table_arguments, check_in_place, check_outputs, read_input
from weka_impute.cli.parsing import Parser, choose, given, listing, parse_for, peek
from weka_impute.common.columns import with_class
from weka_impute.common.wording import count
from weka_impute.injectors import injectors


def run(words: list[str]) -> None:
    # `--values -999` says enough by itself.
    implied = "values" if peek(words, "--values") else "regex" if peek(words, "--expression") else "mcar"
    mechanism = choose(peek(words, "--mechanism") or implied, injectors(), "--mechanism")
    epilog = listing("mechanisms (`--mechanism NAME --help` shows a mechanism's options)", injectors())
    parser = Parser("inject", "Make gaps in a table.", epilog=epilog, usage="%(prog)s IN [-o OUT] [options]")
    add_table_arguments(parser)
    parser.add_argument("--mechanism", metavar="NAME", help="One of those listed below. Default: mcar.")
    parser.add_options(f"--mechanism {mechanism.name}", mechanism.options().values())
    arguments = parse_for(parser, words, injectors(), "--mechanism")
    check_outputs([arguments.output])
    # Codes such as -999 were gaps all along.
    check_in_place(arguments.input, arguments.output, destructive=mechanism.name not in ("values", "regex"))
    injector = mechanism(**given(arguments, mechanism))
    table = read_input(arguments)
    holed = injector.fit_transform(table)
    write(holed, arguments.output)
    if arguments.quiet:
        return
    made = (holed.gaps & ~table.gaps).sum(axis=0)
    say(f"Made {count(made.sum(), 'gap')} in {count((made > 0).sum(), 'column')} ({mechanism.name}).")
    class_index = with_class(table, injector.class_column).class_index
    if class_index is not None and not made[class_index]:
        say(f"The class is {table.names[class_index]!r}: it is spared (--class none includes it).")

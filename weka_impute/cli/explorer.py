"""`weka-impute explorer`."""

import sys
from pathlib import Path

from weka_impute import ImputeError
from weka_impute.cli.console import say
from weka_impute.cli.parsing import Parser
from weka_impute.explorer import installing

_ACTIONS = """\
actions:
  install [ZIP]  put the package into the WEKA home, and record that it is to use this Python
  launch [FILE]  open the Explorer with the package, on the Java and WEKA that came with weka-impute

The WEKA home is WEKA_HOME if that is set, and otherwise ~/wekafiles."""


def run(words: list[str]) -> None:
    usage = "%(prog)s install [ZIP] | launch [FILE]"
    parser = Parser("explorer", "Use the methods in WEKA.", epilog=_ACTIONS, usage=usage)
    parser.add_argument("action", choices=("install", "launch"), metavar="ACTION", help="install or launch.")
    parser.add_argument(
        "path", nargs="?", type=Path, metavar="ZIP|FILE", help="The package, or data to open."
    )
    arguments = parser.parse_args(words)
    if arguments.action == "install":
        _install(arguments.path)
        say("Restart WEKA, and choose the filter unsupervised.attribute.ImputeMissingValues.")
    else:
        _launch(arguments.path and arguments.path.expanduser())


def _install(archive: Path | None) -> None:
    say(f"Installed in {installing.install(archive)}, to run on {sys.executable}.")


def _launch(data: Path | None) -> None:
    if data and not data.is_file():
        raise ImputeError(f"there is no file {data}")
    if installing.is_installed():
        installing.record_python()
    else:
        _install(None)
    installing.launch(data)

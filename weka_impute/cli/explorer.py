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
  run WORD...    run WEKA's command line, weka.Run, in the same way
  add NAME       download one of WEKA's own packages, such as rotationForest, into the WEKA home
  jar            print where that WEKA's weka.jar is

The WEKA home is WEKA_HOME if that is set, and otherwise ~/wekafiles."""


def run(words: list[str]) -> None:
    usage = "%(prog)s install [ZIP] | launch [FILE] | run WORD... | add NAME | jar"
    parser = Parser("explorer", "Use the methods in WEKA.", epilog=_ACTIONS, usage=usage)
    actions = ("install", "launch", "run", "add", "jar")
    parser.add_argument("action", choices=actions, metavar="ACTION", help="One of those below.")
    parser.add_argument("word", nargs="?", metavar="ZIP|FILE|NAME", help="What the action takes.")
    # The words after `run` are WEKA's, its -h too.
    arguments = parser.parse_args(words[:1] if words[:1] == ["run"] else words)
    path = Path(arguments.word).expanduser() if arguments.word else None
    match arguments.action:
        case "install":
            _install(path)
            say("Restart WEKA, and choose the filter unsupervised.attribute.ImputeMissingValues.")
        case "launch":
            if path and not path.is_file():
                raise ImputeError(f"there is no file {path}")
            _prepare()
            installing.launch(path)
        case "run":
            _prepare()
            if status := installing.run(words[1:]):
                raise ImputeError(f"WEKA ended with status {status}")
        case "add" if not arguments.word:
            raise ImputeError("name the package to add, as in `weka-impute explorer add rotationForest`")
        case "add":
            say(f"{arguments.word} is installed in {installing.add(arguments.word)}.")
        case "jar":
            print(installing.bundled_jars() / "weka.jar")


def _install(archive: Path | None) -> None:
    say(f"Installed in {installing.install(archive)}, to run on {sys.executable}.")


def _prepare() -> None:
    if installing.is_installed():
        installing.record_python()
    else:
        _install(None)

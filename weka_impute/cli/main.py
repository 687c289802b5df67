"""The `weka-impute` command: picks a subcommand, and turns errors into one message and an exit status."""

import os
import signal
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from weka_impute import __version__
from weka_impute.errors import ImputeError

# Each is a module here with `run(arguments)`, imported only when it is asked for.
COMMANDS = {
    "impute": "fill the gaps of a table",
    "inject": "make gaps, for experiments or from codes such as -999",
    "filter": "run a command line of the original WEKA packages",
    "describe": "show where a table's gaps are",
    "score": "measure a fill against the true values",
    "compare": "find out which method suits a table",
    "rank": "test whether methods differ over many data sets",
    "study": "rerun the experiments of the two papers",
    "explorer": "use the methods in WEKA's Explorer",
}
_HELP = """\
usage: weka-impute COMMAND ...

Fill missing values in ARFF, CSV, TSV and Parquet tables.

commands:
{commands}

  weka-impute impute data.arff -o filled.arff

`weka-impute COMMAND --help` lists a command's options, and `--version` gives the version."""


def main(arguments: Sequence[str] | None = None) -> int:
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            _dispatch(list(sys.argv[1:] if arguments is None else arguments))
    except ImputeError as error:
        _say(f"error: {error}")
        return 1
    except MemoryError:
        _say("error: out of memory: use fewer rows or columns, or a lighter method such as mean-mode")
        return 1
    except BrokenPipeError:
        # The reader has seen enough. Python's last flush must not complain about it.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        _say("interrupted")
        # Die of the signal, so that a shell loop stops too, and without waiting for threads at work.
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        signal.raise_signal(signal.SIGINT)
    return 0


def _dispatch(arguments: list[str]) -> None:
    command = arguments[0] if arguments else "--help"
    if command in ("-h", "--help", "help"):
        print(_HELP.format(commands="\n".join(f"  {name:10}{does}" for name, does in COMMANDS.items())))
    elif command == "--version":
        print(f"weka-impute {__version__}")
    elif command in COMMANDS:
        import_module(f"{__package__}.{command}").run(arguments[1:])
    else:
        raise ImputeError(f"there is no command {command!r}: begin with one of {', '.join(COMMANDS)}")


def _say(message: str) -> None:
    print(f"weka-impute: {message}", file=sys.stderr, flush=True)

"""The `weka-impute` command: picks a subcommand, and turns errors into one message and an exit status."""

import gc
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from pkgutil import resolve_name
from threading import current_thread, main_thread

from weka_impute import ImputeError, __version__
from weka_impute.cli.console import flush_or_discard, say
from weka_impute.errors import speaking_flags
from weka_impute.io.atomic import guarding_inputs

# The function of each command, which is imported only when it is asked for, and what it does.
COMMANDS = {
    "impute": ("impute:run", "fill the gaps of a table"),
    "inject": ("inject:run", "make gaps, for experiments or from codes such as -999"),
    "filter": ("filter:run", "run a command line of the original WEKA packages"),
    "describe": ("evaluation:describe", "show where a table's gaps are"),
    "score": ("evaluation:score", "measure a fill against the true values"),
    "compare": ("evaluation:compare", "find out which method suits a table"),
    "rank": ("evaluation:rank", "test whether methods differ over many data sets"),
    "study": ("study:run", "rerun the experiments of the two papers"),
    "explorer": ("explorer:run", "use the methods in WEKA's Explorer"),
}
_HELP = """\
usage: weka-impute COMMAND ...

Fill missing values in tables: CSV, Excel, ARFF, Parquet, JSON lines, Stata and SPSS.

commands:
{commands}

  weka-impute impute data.csv -o filled.csv

`weka-impute COMMAND --help` lists a command's options, and `--version` gives the version."""


class _Terminated(BaseException):
    """Like KeyboardInterrupt, it unwinds the stack, which removes drafts and ends worker processes."""


def command() -> int:
    """`main` as a whole process. Imports make many objects that last, which Python would scan in vain."""
    gc.set_threshold(200_000)
    try:
        return main()
    finally:
        gc.freeze()


@speaking_flags()
def main(arguments: Sequence[str] | None = None) -> int:
    if sys.stderr is None:  # closed; `print` would fall back on standard output, which may carry data
        sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    try:
        with _hearing_termination(), guarding_inputs(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say(f"warning: {message}")
            _dispatch(list(sys.argv[1:] if arguments is None else arguments))
            if sys.stdout:
                sys.stdout.flush()
    except BrokenPipeError:
        return 141  # the reader has seen enough
    except (ImputeError, OSError) as error:
        _say(f"error: {error}")
        return 1
    except MemoryError:
        _say("error: out of memory: use fewer rows or columns, or a lighter method such as mean-mode")
        return 1
    except KeyboardInterrupt:
        _die("interrupted", signal.SIGINT)
    except _Terminated:
        _die("terminated", signal.SIGTERM)
    finally:
        flush_or_discard(sys.stdout)
    return 0


@contextmanager
def _hearing_termination() -> Iterator[None]:
    def hear(*_: object) -> None:
        raise _Terminated

    if signal.getsignal(signal.SIGTERM) != signal.SIG_DFL or current_thread() is not main_thread():
        yield
        return
    signal.signal(signal.SIGTERM, hear)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, signal.SIG_DFL)


def _die(message: str, cause: signal.Signals) -> None:
    """Die of the signal, so that a shell loop stops too, and without waiting for threads at work."""
    signal.signal(cause, signal.SIG_DFL)
    _say(message)
    signal.raise_signal(cause)


def _dispatch(arguments: list[str]) -> None:
    command = arguments[0] if arguments else "--help"
    if command in ("-h", "--help", "help"):
        print(_HELP.format(commands="\n".join(f"  {name:10}{does}" for name, (_, does) in COMMANDS.items())))
    elif command == "--version":
        print(f"weka-impute {__version__}")
    elif command in COMMANDS:
        resolve_name(f"{__package__}.{COMMANDS[command][0]}")(arguments[1:])
    else:
        raise ImputeError(f"there is no command {command!r}: begin with one of {', '.join(COMMANDS)}")


def _say(message: str) -> None:
    say(f"weka-impute: {message}")

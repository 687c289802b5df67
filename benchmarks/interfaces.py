"""Every method through Python, WEKA and the command line, beside its nearest scikit-learn peer.

    gradle wekaChecks && python -m benchmarks.interfaces [METHOD ...]

Python and WEKA are warm, and given a table in memory. A command is a whole process, file to file, and so is
the peer's, which pandas reads and writes for. What passes the time limit as a command is not run again.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path

import pandas as pd

from benchmarks import sklearn_peers
from benchmarks.methods import SCHEMES, run_peer
from benchmarks.timing import timed
from benchmarks.yardstick import hide, load
from tests.explorer.weka import Weka
from weka_impute import read, write
from weka_impute.core.schemes import parse_scheme
from weka_impute.explorer import installing
from weka_impute.imputers import methods
from weka_impute.learners.encoding import Encoding

TABLES = {"haberman": 306, "bank-marketing": 10_000}  # and their rows
LIMIT = 25  # seconds
# The others' peer is IterativeImputer with its default, linear learner.
PEERS = {"auto": "forest", "irssi": "forest", "mlp": "mlp", "svm": "svm"}
PEERS |= dict.fromkeys(["mean-mode", "constant"], "simple")
PEERS |= dict.fromkeys(["knn", "hot-deck", "lls", "fuzzy-kmeans", "simple-nearest-neighbor"], "knn")
_REPEAT_UNDER = 4  # seconds; a quick run is made three times, so that one is warm


def _best(measure: Callable[[], float]) -> float:
    first = measure()
    return min(first, measure(), measure()) if first < _REPEAT_UNDER else first


def _seconds(work: Callable[[], object]) -> float:
    try:
        return timed(work)[1]
    except subprocess.TimeoutExpired:
        return math.inf


def _command(*words: object) -> float:
    # With a pipe to wait on, `run` does not poll, which would round the time up.
    run = partial(subprocess.run, [sys.executable, *map(str, words)], stdout=subprocess.PIPE, timeout=LIMIT)
    return _best(lambda: _seconds(lambda: run(check=True)))


def our_times(scheme: str, path: Path, weka: subprocess.Popen) -> list[float]:
    """In Python, in WEKA and as a command."""

    def in_weka() -> float:
        print(path, scheme, sep="\t", file=weka.stdin, flush=True)
        return float(weka.stdout.readline().split()[0])

    options = ["-q", "--class=none", "-o", path.with_stem("filled"), "--method"]
    command = _command("-m", "weka_impute", "impute", path, *options, *scheme.replace(" -", " --").split())
    if command == math.inf:
        return [command] * 3
    table, imputer = read(path, class_column="none"), parse_scheme(scheme, methods())
    return [_best(lambda: _seconds(lambda: imputer.fit_transform(table))), _best(in_weka), command]


@cache
def peer_times(peer: str, path: Path) -> list[float]:
    """In Python, which stands for WEKA too, and as a command."""
    table, matrix = read(path, class_column="none"), path.with_suffix(".csv")
    pd.DataFrame(Encoding.standard(table).encode(table.cells)).to_csv(matrix, index=False)
    command = _command(sklearn_peers.__file__, peer, matrix, matrix.with_stem("filled"))
    sklearn_peers.make(peer)  # imports
    warm = command if command == math.inf else _best(lambda: run_peer(peer, table, time.perf_counter)[1])
    return [warm, warm, command]


def _number(value: float) -> str:
    return f"over {LIMIT}" if value == math.inf else f"{float(f'{value:.2g}'):g}"


def _cell(ours: float, theirs: float) -> str:
    """Our seconds, and how many times as fast as the peer that is."""
    if ours == math.inf:
        return _number(ours)
    return f"{_number(ours)} ({'over ' * (theirs == math.inf)}{_number(min(theirs, LIMIT) / ours)}x)"


def main() -> None:
    warnings.simplefilter("ignore")
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WEKA_HOME"] = folder
        installing.install()
        paths = [Path(folder, f"{name}.arff") for name in TABLES]
        for path, rows in zip(paths, TABLES.values(), strict=True):
            table = load(path.stem)
            write(hide(table.take(slice(0, None, len(table) // rows)).take(slice(rows)), 0.1, seed=11), path)
        columns = [f"{rows:,} rows: Python | WEKA | Command" for rows in TABLES.values()]
        print(f"| Method | Peer | {' | '.join(columns)} |\n" + "|---" * 8 + "|")
        command = Weka(Path(folder), flags=()).command("checks.Speed")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as weka:
            peers = {scheme: PEERS.get(scheme.split()[0], "iterative") for scheme in sys.argv[1:] or SCHEMES}
            for scheme, peer in peers.items():
                pairs = (map(_cell, our_times(scheme, path, weka), peer_times(peer, path)) for path in paths)
                cells = [cell for three in pairs for cell in three]
                print(f"| `{scheme}` | {peer} | {' | '.join(cells)} |", flush=True)
        for peer in dict.fromkeys(peers.values()):
            times = [peer_times(peer, path) for path in paths]
            cells = [f"{_number(warm)} | | {_number(command)}" for warm, _, command in times]
            print(f"| | {peer} | {' | '.join(cells)} |")


if __name__ == "__main__":
    main()

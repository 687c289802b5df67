"""Every method through Python, WEKA and the command line, beside its nearest scikit-learn peer.

    gradle wekaChecks && python -m benchmarks.interfaces [METHOD ...]

Python and WEKA are warm, and given a table in memory. The command line is a whole process, file to file.
"""

import os
import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

from benchmarks.methods import generated, run_peer
from benchmarks.yardstick import hide, load
from tests.explorer.weka import Weka
from weka_impute import Table, read, write
from weka_impute.explorer import installing
from weka_impute.imputers import methods
from weka_impute.schemes import parse_scheme

LARGE_ROWS = 10_000
ON_WEKA = ("irssi", "irmi", "supervised", "simple-nearest-neighbor")  # these get the small table only
NATIVE = [f"{name} -engine native" for name in ON_WEKA[:3]]
PEERS = dict.fromkeys(["mean-mode", "constant"], "sklearn-simple")
PEERS |= dict.fromkeys(["knn", "hot-deck", "lls", "fuzzy-kmeans", ON_WEKA[3]], "sklearn-knn")
_REPEAT_UNDER = 1.5  # seconds; a quick run is made twice, so that the second is warm


def _best(measure) -> float:
    first = measure()
    return min(first, measure()) if first < _REPEAT_UNDER else first


def _seconds(work) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def times(scheme: str, path: Path, table: Table, weka: subprocess.Popen) -> list[float]:
    def in_weka() -> float:
        print(path, scheme, sep="\t", file=weka.stdin, flush=True)
        return float(weka.stdout.readline().split()[0])

    words = scheme.replace(" -", " --").split()
    command = [
        sys.executable,
        "-m",
        "weka_impute",
        "impute",
        str(path),
        "-q",
        "--class=none",
        "--method",
        *words,
    ]
    return [
        _best(lambda: _seconds(lambda: parse_scheme(scheme, methods()).fit_transform(table))),
        _best(in_weka),
        _seconds(lambda: subprocess.run([*command, "-o", str(path.with_stem("filled"))], check=True)),
    ]


def main() -> None:
    warnings.simplefilter("ignore")
    schemes = sys.argv[1:] or sorted([name for name in methods() if name not in ("null", "multi")] + NATIVE)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WEKA_HOME"] = folder
        installing.install()
        paths = [Path(folder, name) for name in ("small.arff", "large.arff")]
        for path, table in zip(paths, (load("tae"), generated(LARGE_ROWS)), strict=True):
            write(hide(table, 0.1, seed=11), path)
        tables = [read(path, class_column="none") for path in paths]
        peers: dict[tuple[str, int], float] = {}
        columns = [f"{len(table):,} rows: Python | WEKA | Command | Peer" for table in tables]
        print(f"| Method | Peer | {' | '.join(columns)} |\n" + "|---" * 10 + "|")
        command = Weka(Path(folder), flags=()).command("checks.Speed")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as weka:
            for scheme in schemes:
                peer, cells = PEERS.get(scheme, "sklearn-iterative"), []
                for size in range(1 if scheme in ON_WEKA else 2):
                    if (peer, size) not in peers:
                        peers[peer, size] = run_peer(peer, tables[size])[1]
                    found = [*times(scheme, paths[size], tables[size], weka), peers[peer, size]]
                    cells += [f"{float(f'{seconds:.2g}'):g}" for seconds in found]
                cells += ["-"] * (8 - len(cells))
                print(f"| `{scheme}` | {peer.removeprefix('sklearn-')} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

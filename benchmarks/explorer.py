"""What the pipe to WEKA costs: ImputeMissingValues with a warm worker against the same call in Python.

gradle wekaChecks && python -m benchmarks.explorer [SET:METHOD ...]
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.timing import timed
from benchmarks.yardstick import hide, load
from tests.explorer.weka import Weka
from weka_impute import Attribute, Table, read, write
from weka_impute.explorer import installing
from weka_impute.imputers import methods

# Mean/mode costs next to nothing in Python, so it shows the pipe at its worst.
CASES = ("iris:auto", "soybean:auto", "credit-g:auto", "segment:auto", "100000:mean-mode", "500000:mean-mode")
REPEATS = 4


def table_named(name: str) -> Table:
    """A data set, or this many rows of 20 random numbers."""
    if not name.isdecimal():
        return hide(load(name))
    cells = np.random.default_rng(0).normal(size=(int(name), 20)).round(3)
    return hide(Table(cells, tuple(Attribute(f"x{column}") for column in range(20))))


def in_python(table: Table, method: str) -> float:
    return timed(methods()[method]().fit_transform, table)[1]


def measure(case: str, weka: subprocess.Popen, folder: Path) -> None:
    name, method = case.split(":")
    path = folder / f"{name}.arff"
    write(table_named(name), path)
    table = read(path, class_column="none")
    runs = []
    for _ in range(REPEATS):
        print(path, method, sep="\t", file=weka.stdin, flush=True)
        runs.append([*map(float, weka.stdout.readline().split()), in_python(table, method)])
    whole, row, slow_row, python = np.min(runs, axis=0)
    shape = f"{len(table):,} x {len(table.names)}"
    print(
        f"| {'random' if name.isdecimal() else name}, {shape} | `{method}` | {python:.3f} s | {whole:.3f} s "
        f"| {row * 1000:.2f} ms | {slow_row * 1000:.2f} ms |",
        flush=True,
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        os.environ["WEKA_HOME"] = folder
        installing.install()
        command = Weka(Path(folder), flags=()).command("checks.Speed")
        print("| Table | Method | Python | WEKA | Later row | 99th percentile |\n" + "|---" * 6 + "|")
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as weka:
            for case in sys.argv[1:] or CASES:
                measure(case, weka, Path(folder))


if __name__ == "__main__":
    main()

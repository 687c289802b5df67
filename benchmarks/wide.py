"""The time, memory and error of `weka-impute impute` on very wide tables.

python -m benchmarks.wide [KIND:ROWS:COLUMNS ...] [-- OPTIONS OF IMPUTE]

factors  five factors plus noise of 0.5, with 10% gaps, as CSV
modules  groups of eight related columns plus noise of 0.5, with 10% gaps, as CSV
counts   word counts of ten topics, 95% of them zero, with 2% gaps, as sparse ARFF
"""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from weka_impute import Attribute, Table, read, write

TABLES = [f"factors:100:{columns}" for columns in (500, 2000, 2100, 5000, 20_000)]
TABLES += ["modules:100:20000", "counts:2000:5000"]


def make(kind: str, rows: int, columns: int, random: np.random.Generator) -> np.ndarray:
    if kind == "counts":
        rates = random.dirichlet([0.2] * 10, rows) @ random.dirichlet([0.1] * columns, 10)
        return random.poisson(0.05 * columns * rates).astype(float)
    if kind == "modules":
        signal = random.normal(size=(rows, columns // 8 + 1))[:, random.permutation(columns) // 8]
    else:
        signal = random.normal(size=(rows, 5)) @ random.normal(size=(5, columns)) / 5**0.5
    return (signal + 0.5 * random.normal(size=signal.shape)).round(3)


def write_sparse(cells: np.ndarray, path: Path) -> None:
    header = ["@relation counts", *(f"@attribute x{at} numeric" for at in range(cells.shape[1])), "@data"]
    rows = (",".join(f"{at} {row[at]:g}" for at in np.flatnonzero(row)).replace("nan", "?") for row in cells)
    path.write_text("\n".join([*header, *(f"{{{row}}}" for row in rows), ""]))


def measure(table: str, options: list[str], folder: Path) -> str:
    kind, *shape = table.split(":")
    random, ending = np.random.default_rng(0), "arff" if kind == "counts" else "csv"
    true = make(kind, int(shape[0]), int(shape[1]), random)
    gaps = random.random(true.shape) < (0.02 if kind == "counts" else 0.1)
    source, holed = folder / f"in.{ending}", np.where(gaps, np.nan, true)
    if kind == "counts":
        write_sparse(holed, source)
    else:
        write(Table(holed, tuple(Attribute(f"x{at}") for at in range(true.shape[1]))), source)
    command = [sys.executable, "-m", "weka_impute", "impute", source, "-o", folder / f"out.{ending}", "-q"]
    _, status, usage = os.wait4(subprocess.Popen([*command, "--class", "none", *options]).pid, 0)
    if status:
        raise SystemExit(f"{table} failed")
    error = np.sqrt(np.mean((read(min(folder.glob("out*"))).cells - true)[gaps] ** 2))
    seconds, megabytes = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1000
    return f"| {kind} | {len(true):,} x {true.shape[1]:,} | {seconds:.1f} | {megabytes:,.0f} | {error:.3f} |"


if __name__ == "__main__":
    words = sys.argv[1:]
    cut = words.index("--") if "--" in words else len(words)
    print("| Table | Size | CPU, s | Memory, MB | RMSE |\n|---|---|---|---|---|")
    for name in words[:cut] or TABLES:
        with tempfile.TemporaryDirectory() as place:
            print(measure(name, words[cut + 1 :], Path(place)), flush=True)

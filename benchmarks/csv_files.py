"""Reading and writing CSV against pandas: `python -m benchmarks.csv_files [CASE ...]`.

Both sides read the same file and write the same cells, gaps filled. Times are the best of three runs.
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks import timing
from weka_impute.imputers.mean_mode import MeanModeImputer
from weka_impute.io.files import read, write
from weka_impute.table import Source

# Rows, columns, the kinds of column in turn, and pandas' options for the dialect.
CASES = {
    "numbers": (150_000, 20, "f", {}),
    "mixed": (150_000, 20, "fifcfcifcd", {}),
    "european": (150_000, 20, "fifcfcifcd", {"sep": ";", "decimal": ","}),
    "small": (1_000, 20, "fifcfcifcd", {}),
    "wide": (2_000, 1_000, "fffic", {}),
    "long": (1_000_000, 20, "fifcfcifcd", {}),
}
OUR_COPY = "from weka_impute.io.files import read, write; write(read('in.csv'), 'out.csv')"
THEIR_COPY = "import pandas; pandas.read_csv('in.csv', **{0}).to_csv('out.csv', index=False, **{0})"

best_time = partial(timing.best_time, passes=3)


def make_frame(rows: int, columns: int, kinds: str) -> pd.DataFrame:
    """Floats, integers, categories and dates, with a tenth of the cells missing."""
    random = np.random.default_rng(0)
    makers = {
        "f": lambda: random.normal(50, 20, rows).round(4),
        "i": lambda: pd.array(random.integers(0, 100_000, rows)),
        "c": lambda: pd.Categorical.from_codes(
            random.integers(0, 30, rows), [f"label{n}" for n in range(30)]
        ),
        "d": lambda: np.datetime64("2000-01-01") + random.integers(0, 9000, rows),
    }
    named = {f"{kinds[n % len(kinds)]}{n}": kinds[n % len(kinds)] for n in range(columns)}
    return pd.DataFrame({n: pd.Series(makers[k]()).mask(random.random(rows) < 0.1) for n, k in named.items()})


def process_time(script: str, folder: Path) -> float:
    return best_time(lambda: subprocess.run([sys.executable, "-c", script], cwd=folder, check=True))


def measure(case: str, folder: Path) -> str:
    rows, columns, kinds, dialect = CASES[case]
    path, out = folder / "in.csv", folder / "out.csv"
    frame = make_frame(rows, columns, kinds)
    frame.to_csv(path, index=False, **dialect)
    dates = [name for name in frame if name.startswith("d")]
    their_read = best_time(lambda: pd.read_csv(path, parse_dates=dates, **dialect))
    our_read = best_time(lambda: read(path))
    filled = MeanModeImputer().fit_transform(read(path))
    write(filled, out)
    frame = pd.read_csv(out, parse_dates=dates, **dialect)
    their_write = best_time(lambda: frame.to_csv(out, index=False, **dialect))
    pairs = [
        (our_read, their_read),
        (best_time(lambda: write(filled, out)), their_write),
        (best_time(lambda: write(replace(filled, source=Source()), out)), their_write),
        (process_time(OUR_COPY, folder), process_time(THEIR_COPY.format(dialect), folder)),
    ]
    figures = " | ".join(f"{ours:.3f} s ({theirs / ours:.1f}x)" for ours, theirs in pairs)
    return f"| {case}, {rows:,} x {columns:,} | {path.stat().st_size / 1e6:.1f} | {figures} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    cases = parser.parse_args().cases
    print(f"Our time, and how many times as fast that is as pandas {pd.__version__}")
    print("| File | MB | Read | Write back | Write afresh | Copy, whole process |\n|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            print(measure(case, Path(folder)), flush=True)


if __name__ == "__main__":
    main()

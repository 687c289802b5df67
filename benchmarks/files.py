"""Reading and writing files against pandas: `python -m benchmarks.files [CASE ...]`.

Both sides read the same file and write the same cells, gaps filled. Times are CPU times, the best of two.
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pyreadstat

from benchmarks import timing
from weka_impute import MeanModeImputer, read, write

MIXED = "fifcfcifcd"
# The format, the rows and columns, and the kinds of column in turn.
CASES = {
    "csv": ("csv", 150_000, 20, MIXED),
    "small": ("csv", 1000, 20, MIXED),
    "wide": ("csv", 100, 5000, "f"),
    "parquet": ("parquet", 150_000, 20, MIXED),
    "stata": ("dta", 20_000, 20, "ffc"),
    "spss": ("sav", 20_000, 20, "f"),
    "json": ("jsonl", 20_000, 20, "fifc"),
    "excel": ("xlsx", 10_000, 20, MIXED),
}
PANDAS = {
    "csv": (pd.read_csv, partial(pd.DataFrame.to_csv, index=False)),
    "parquet": (pd.read_parquet, pd.DataFrame.to_parquet),
    "dta": (pd.read_stata, partial(pd.DataFrame.to_stata, write_index=False)),
    "sav": (pd.read_spss, pyreadstat.write_sav),
    "jsonl": (partial(pd.read_json, lines=True), partial(pd.DataFrame.to_json, orient="records", lines=True)),
    "xlsx": (pd.read_excel, partial(pd.DataFrame.to_excel, index=False)),
}

best_time = partial(timing.best_time, passes=2, clock=time.process_time)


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


def measure(case: str, folder: Path) -> str:
    ending, rows, columns, kinds = CASES[case]
    (their_read, their_write), path, out = PANDAS[ending], folder / f"in.{ending}", folder / f"out.{ending}"
    their_write(make_frame(rows, columns, kinds), path)
    filled = MeanModeImputer().fit_transform(read(path))
    ours = [best_time(lambda: read(path, n_jobs=1)), best_time(lambda: write(filled, out, n_jobs=1))]
    frame = their_read(out)
    theirs = [best_time(lambda: their_read(path)), best_time(lambda: their_write(frame, out))]
    figures = (f"{own:.2g} s ({peer / own:.1f}x)" for own, peer in zip(ours, theirs, strict=True))
    return f"| .{ending}, {rows:,} x {columns:,} | {' | '.join(figures)} | {sum(theirs) / sum(ours):.1f}x |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=", ".join(CASES))
    cases = parser.parse_args().cases
    print(f"Our time, and how many times as fast that is as pandas {pd.__version__}")
    print("| File | Read | Write back | Both |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for case in cases:
            print(measure(case, Path(folder)), flush=True)


if __name__ == "__main__":
    main()

"""What the Python interface costs: mean/mode against scikit-learn's SimpleImputer, on one thread.

python -m benchmarks.containers
"""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.impute import SimpleImputer

from benchmarks.timing import best_time
from weka_impute import MeanModeImputer

ROWS = {1000: 100, 1_000_000: 3}  # and the number of runs, of which the best counts
COLUMNS, GAP_SHARE = 20, 0.1


def compare(case: str, ours: Callable[[], Any], theirs: Callable[[], Any], repeats: int) -> None:
    np.testing.assert_allclose(np.asarray(ours()), np.asarray(theirs()), atol=1e-12)
    own, peer = (best_time(work, repeats, time.process_time) for work in (ours, theirs))
    print(f"| {case} | {own * 1000:.3g} ms | {peer * 1000:.4g} ms | {peer / own:.1f} |")


def main() -> None:
    random = np.random.default_rng(0)
    print("| Case | weka-impute | SimpleImputer | Times as fast |\n|---|---|---|---|")
    for rows, repeats in ROWS.items():
        array = random.normal(size=(rows, COLUMNS))
        array[random.random(array.shape) < GAP_SHARE] = np.nan
        row = int(np.isnan(array).any(axis=1).argmax())
        for name, data in {"frame": pd.DataFrame(array).add_prefix("x"), "array": array}.items():
            imputers = MeanModeImputer(n_jobs=1), SimpleImputer()
            ours, theirs = (partial(imputer.fit_transform, data) for imputer in imputers)
            compare(f"`fit_transform`, {rows:,} x {COLUMNS} {name}", ours, theirs, repeats)
            if rows == max(ROWS):
                ours, theirs = (partial(imputer.transform, data[row : row + 1]) for imputer in imputers)
                compare(f"`transform`, one row of that {name}", ours, theirs, 500)


if __name__ == "__main__":
    main()

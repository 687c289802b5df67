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

ROWS, COLUMNS, GAP_SHARE = 1_000_000, 20, 0.1


def compare(case: str, ours: Callable[[], Any], theirs: Callable[[], Any], repeats: int) -> None:
    np.testing.assert_allclose(np.asarray(ours()), np.asarray(theirs()), atol=1e-12)
    own, peer = (best_time(work, repeats, time.process_time) for work in (ours, theirs))
    print(f"| {case} | {own * 1000:.3g} ms | {peer * 1000:.4g} ms | {peer / own:.1f} |")


def main() -> None:
    random = np.random.default_rng(0)
    array = random.normal(size=(ROWS, COLUMNS))
    array[random.random(array.shape) < GAP_SHARE] = np.nan
    frame = pd.DataFrame(array).add_prefix("x")
    row = int(np.isnan(array).any(axis=1).argmax())
    print("| Case | weka-impute | SimpleImputer | Times as fast |\n|---|---|---|---|")
    for name, data in {"frame": frame, "array": array}.items():
        imputers = MeanModeImputer(n_jobs=1), SimpleImputer()
        ours, theirs = (partial(imputer.fit_transform, data) for imputer in imputers)
        compare(f"`fit_transform`, {ROWS:,} x {COLUMNS} {name}", ours, theirs, 3)
        ours, theirs = (partial(imputer.transform, data[row : row + 1]) for imputer in imputers)
        compare(f"`transform`, one row of that {name}", ours, theirs, 500)


if __name__ == "__main__":
    main()

"""The imputers that `auto` is measured against, with their defaults. Start-up and files are not timed."""

import os
import shutil
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np

from weka_impute.table import Table


def missforest(holed: Table, seed: int, threads: int) -> tuple[Table, float]:
    """The table as R's missForest fills it, and the seconds that took."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        raise SystemExit("missForest needs R: put Rscript on the PATH or name it in RSCRIPT")
    used = ~holed.gaps.all(axis=0)  # it would drop an empty column
    kinds = "".join("f" if count else "n" for count in holed.label_counts[used])
    cells = holed.cells.copy()
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "holed.csv"), Path(folder, "filled.csv")
        np.savetxt(source, cells[:, used], delimiter=",")
        command = [rscript, Path(__file__).with_name("missforest.R"), source, target, kinds, seed, threads]
        run = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True)
        cells[:, used] = np.loadtxt(target, delimiter=",")
    return holed.with_cells(cells), float(run.stdout.split()[-1])


def miceforest(holed: Table, seed: int, threads: int) -> tuple[Table, float]:
    """The table after five iterations of miceforest without mean matching, and the seconds they took."""
    import miceforest
    import pandas as pd

    low, high = np.fmin.reduce(holed.cells), np.fmax.reduce(holed.cells)
    used = np.flatnonzero(low < high)  # it cannot train on a constant column
    frame = pd.DataFrame({f"c{index}": holed.cells[:, index] for index in used})
    frame = frame.astype({f"c{index}": "category" for index in used if holed.label_counts[index]})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        start = time.perf_counter()
        kernel = miceforest.ImputationKernel(frame, mean_match_candidates=0, random_state=seed)
        kernel.mice(5, num_threads=threads)
        completed = kernel.complete_data()
        seconds = time.perf_counter() - start
    cells = np.where(holed.gaps, low, holed.cells)
    cells[:, used] = completed.to_numpy(dtype=float)
    return holed.with_cells(cells), seconds

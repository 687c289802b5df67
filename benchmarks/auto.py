"""`auto` against missForest and miceforest: python -m benchmarks.auto error|speed [options]

`error` gives relative errors, and how well `auto` estimated its own. --cache keeps missForest's fills,
so that a stopped run resumes. `speed` runs every peer afresh, on the same number of threads.
"""

import argparse
import hashlib
import time
from pathlib import Path

import numpy as np

from benchmarks import peers
from benchmarks.yardstick import SETS, geometric_mean, hide, load, relative_error
from weka_impute import inject
from weka_impute.imputers.auto import AutoImputer
from weka_impute.table import Table

EFFORTS = ("normal", "high")
SETTINGS = {"default": {}, "mean": {"fills": "mean"}, "high": {"effort": "high", "fills": "mean"}}
UNTUNED = (
    "sonar",
    "pima",
    "horse-colic",
    "anneal",
    "cmc",
    "waveform21:2000",
    "splice:1000",
    "bank-marketing:5000",
)


def load_rows(name: str) -> Table:
    """NAME, or NAME:N for N random rows of it."""
    stem, _, count = name.partition(":")
    table = load(stem)
    return table.take(np.random.default_rng(0).permutation(len(table))[: int(count)]) if count else table


def make_gaps(true: Table, settings: argparse.Namespace, seed: int) -> Table:
    if settings.mechanism == "mcar":
        return hide(true, settings.ratio, seed)
    return inject(true, settings.ratio, settings.mechanism, random_state=seed)


def cache_path(holed: Table, seed: int, folder: Path) -> Path:
    digest = hashlib.sha256(np.nan_to_num(holed.cells, nan=-1e300).tobytes()).hexdigest()[:16]
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{holed.relation}-{seed}-{digest}.npy"


def run_missforest(holed: Table, seed: int, settings: argparse.Namespace) -> tuple[Table, float]:
    filled, seconds = peers.missforest(holed, seed, settings.threads)
    if settings.cache:
        np.save(cache_path(holed, seed, settings.cache), filled.cells)
    return filled, seconds


def missforest_fills(holed: Table, seed: int, settings: argparse.Namespace) -> Table:
    if settings.cache and (path := cache_path(holed, seed, settings.cache)).exists():
        return holed.with_cells(np.load(path))
    return run_missforest(holed, seed, settings)[0]


def estimate_ratios(true: Table, holed: Table, filled: Table, imputer: AutoImputer) -> tuple[float, float]:
    """Estimated over true error, and the columns' summed differences over the true error."""
    estimated, actual = [], []
    for name, (estimate, _) in imputer.summary_.training.errors.items():
        index = true.names.index(name)
        hidden = holed.gaps[:, index] & ~true.gaps[:, index]
        if not hidden.any():
            continue
        misses = (filled.cells - true.cells)[hidden, index]
        unit = 1.0 if true.label_counts[index] else np.nanstd(true.cells[:, index])
        estimated.append(estimate / unit)
        actual.append(np.mean(misses != 0) if true.label_counts[index] else np.mean(misses**2) ** 0.5 / unit)
    return sum(estimated) / sum(actual), np.abs(np.subtract(estimated, actual)).sum() / sum(actual)


def absolute_error(true: Table, holed: Table, filled: Table) -> float:
    """The mean distance of the fills as a share of their columns' ranges; a wrong label counts 1."""
    distances, ranges = np.abs(filled.cells - true.cells), np.nanmax(true.cells, 0) - np.nanmin(true.cells, 0)
    losses = np.where(true.label_counts > 0, np.sign(distances), distances / np.maximum(ranges, 1e-300))
    return float(np.nanmean(losses[holed.gaps]))


def measure_error(name: str, settings: argparse.Namespace) -> dict[str, float]:
    true, runs = load_rows(name), []
    for seed in settings.seeds:
        holed = make_gaps(true, settings, seed)
        peer = missforest_fills(holed, seed, settings)
        run = {"missForest": relative_error(true, holed, peer)}
        for label, options in SETTINGS.items():
            imputer = AutoImputer(**options, random_state=seed, n_jobs=settings.threads)
            filled = imputer.fit_transform(holed)
            run[label] = relative_error(true, holed, filled)
            run[f"{label}/missForest"] = run[label] / run["missForest"]
            if not options:
                estimates = estimate_ratios(true, holed, filled, imputer)
                run["MAE/missForest"] = absolute_error(true, holed, filled) / absolute_error(
                    true, holed, peer
                )
        runs.append(run | dict(zip(("estimated/true", "off by column"), estimates, strict=True)))
    return {key: geometric_mean([run[key] for run in runs]) for key in runs[0]}


def measure_speed(name: str, settings: argparse.Namespace) -> dict[str, float]:
    seed = settings.seeds[0]
    holed = make_gaps(load_rows(name), settings, seed)
    seconds = {}
    for effort in EFFORTS:
        times = []
        for _ in range(3):  # the median leaves out loading the kernels, as the peers' start-up is left out
            start = time.perf_counter()
            AutoImputer(effort=effort, random_state=seed, n_jobs=settings.threads).fit_transform(holed)
            times.append(time.perf_counter() - start)
        seconds[effort] = float(np.median(times))
    missforest = run_missforest(holed, seed, settings)[1]
    miceforest = peers.miceforest(holed, seed, settings.threads)[1] if settings.miceforest else np.nan
    return {
        **{f"{effort} s": seconds[effort] for effort in EFFORTS},
        "missForest s": missforest,
        "miceforest s": miceforest,
        "missForest/normal": missforest / seconds["normal"],
        "miceforest/normal": miceforest / seconds["normal"],
        "missForest/high": missforest / seconds["high"],
    }


def print_row(name: str, figures: dict[str, float]) -> None:
    print(f"{name:20}", *(f"{value:{max(len(key), 7)}.3f}" for key, value in figures.items()), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("measure", choices=("error", "speed"))
    parser.add_argument("--sets", nargs="+", default=[*SETS, "letter"], help="names, NAME:ROWS, or `untuned`")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--ratio", type=float, default=0.3)
    parser.add_argument("--mechanism", choices=("mcar", "mar", "mnar"), default="mcar")
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--cache", type=Path, help="a folder for missForest's fills")
    parser.add_argument("--miceforest", action="store_true", help="time it too")
    settings = parser.parse_args()
    if settings.miceforest:
        peers.miceforest(hide(load("iris")), 0, settings.threads)  # its first call is slower
    rows: list[dict[str, float]] = []
    for name in UNTUNED if settings.sets == ["untuned"] else settings.sets:
        rows.append((measure_error if settings.measure == "error" else measure_speed)(name, settings))
        if len(rows) == 1:
            print(f"{'':20}", *(f"{key:>7}" for key in rows[0]))
        print_row(name, rows[-1])
    print_row("geometric mean", {key: geometric_mean([row[key] for row in rows]) for key in rows[0]})


if __name__ == "__main__":
    main()

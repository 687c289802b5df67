"""Multiple imputation: the coverage of pooled intervals, and energy distance and time beside mice with CART.

python -m benchmarks.draws coverage [DESIGN ...] [--repeats 500] [--draws 5] [--rows 300]
python -m benchmarks.draws mice [SET ...] [--seed 0] [--draws 5]
"""

import argparse
import os
import shutil
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.yardstick import SETS, geometric_mean, hide, load
from weka_impute.evaluation.energy import energy_distance
from weka_impute.evaluation.pooling import pool
from weka_impute.multiple_imputation import draw
from weka_impute.table import Attribute, Floats, Kind, Table

X, Y, Z, GROUP = range(4)
SLOPE = 0.6
# For each design, the columns that get gaps and the complete column that decides where.
DESIGNS = {
    "outcome": {Y: X},
    "predictor": {X: Y},
    "both": {X: Z, Y: Z},
    "nominal": {X: Y, GROUP: Y},
    "curved": {Y: Z},
}


def simulate(design: str, rows: int, rng: np.random.Generator) -> tuple[Table, Table]:
    """A table with and without 30% MAR gaps. x and y have mean 0; `curved` gives y a term in z squared."""
    z, group = rng.normal(size=rows), rng.integers(3, size=rows)
    x = 0.5 * z + 0.4 * (group - 1) + 0.8 * rng.normal(size=rows)
    y = SLOPE * x + 0.3 * z + 0.5 * (group - 1) + rng.normal(size=rows)
    y += 0.5 * (z**2 - 1) * (design == "curved")
    cells = np.column_stack([x, y, z, group])
    holed = cells.copy()
    for column, cause in DESIGNS[design].items():
        # The chance rises in step with the cause's rank, from 5% to 55%.
        rank = (cells[:, cause].argsort().argsort() + 0.5) / rows
        holed[rng.random(rows) < 0.05 + 0.5 * rank, column] = np.nan
    attributes = (*map(Attribute, "xyz"), Attribute("group", Kind.NOMINAL, ("a", "b", "c")))
    return Table(cells, attributes), Table(holed, attributes)


def analyse(cells: Floats, design: str) -> tuple[Floats, Floats]:
    """The mean of the first column with gaps and the slope of y on x, given the rest; and their variances."""
    x, y, z, group = cells.T
    curve = [z**2] if design == "curved" else []
    terms = np.column_stack([x, z, group == 0, group == 1, group == 2, *curve])
    inverse = np.linalg.inv(terms.T @ terms)
    slopes = inverse @ (terms.T @ y)
    noise = np.square(y - terms @ slopes).sum() / (len(y) - terms.shape[1])
    holed = cells[:, next(iter(DESIGNS[design]))]
    return np.array([holed.mean(), slopes[0]]), np.array([holed.var(ddof=1) / len(y), noise * inverse[0, 0]])


def coverage(design: str, repeats: int, n_draws: int, rows: int, seed: int) -> Floats:
    """For the mean and the slope: coverage, bias, the interval's width, and coverage by complete rows."""
    truth, results = np.array([0, SLOPE]), []
    for repeat in range(repeats):
        _, holed = simulate(design, rows, np.random.default_rng([seed, repeat]))
        draws = draw(holed, n_draws, random_state=repeat, n_jobs=1)
        pooled = pool(*zip(*(analyse(table.cells, design) for table in draws), strict=True), df=rows - 6)
        covered = (pooled.low <= truth) & (truth <= pooled.high)
        estimate, variance = analyse(holed.cells[~holed.gaps.any(axis=1)], design)
        deleting = abs(estimate - truth) <= 1.97 * np.sqrt(variance)
        results.append([covered, pooled.estimate - truth, pooled.high - pooled.low, deleting])
    return np.mean(results, axis=0).T


def mice(holed: Table, n_draws: int, seed: int) -> tuple[list[Table], float]:
    """The draws of R's mice with CART, and the processor seconds that they took."""
    rscript = os.environ.get("RSCRIPT") or shutil.which("Rscript")
    if not rscript:
        raise SystemExit("mice needs R: put Rscript on the PATH or name it in RSCRIPT")
    kinds = "".join("f" if count else "n" for count in holed.label_counts)
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "holed.csv"), Path(folder, "draws.csv")
        np.savetxt(source, holed.cells, delimiter=",")
        command = [rscript, Path(__file__).with_name("mice.R"), source, target, kinds, seed, n_draws]
        run = subprocess.run(list(map(str, command)), stdout=subprocess.PIPE, text=True, check=True)
        draws = np.split(np.loadtxt(target, delimiter=","), n_draws)
    return [holed.with_cells(cells) for cells in draws], float(run.stdout.split()[-1])


def holed_set(name: str, seed: int) -> tuple[Table, Table]:
    """A data set and its copy with 30% gaps, without the columns that are then constant."""
    true = load(name)
    holed = hide(true, seed=seed)
    varied = np.flatnonzero(np.fmin.reduce(holed.cells) < np.fmax.reduce(holed.cells))
    attributes = tuple(true.attributes[column] for column in varied)
    return Table(true.cells[:, varied], attributes), Table(holed.cells[:, varied], attributes)


def mean_energy(true: Table, draws: list[Table]) -> float:
    """Cells that the true table lacks are left out."""
    blanked = (true.with_cells(np.where(true.gaps, np.nan, table.cells)) for table in draws)
    return float(np.mean([energy_distance(true, table) for table in blanked]))


def report_coverage(arguments: argparse.Namespace) -> None:
    print(f"{'design':10} {'estimate':8} {'coverage':>8} {'bias':>7} {'width':>6} {'complete rows':>13}")
    for design in arguments.names or DESIGNS:
        found = coverage(design, arguments.repeats, arguments.draws, arguments.rows, arguments.seed)
        for name, (covered, bias, width, deleting) in zip(("mean", "slope"), found, strict=True):
            print(
                f"{design:10} {name:8} {covered:8.1%} {bias:7.3f} {width:6.3f} {deleting:13.1%}", flush=True
            )


def report_mice(arguments: argparse.Namespace) -> None:
    draw(holed_set("iris", 0)[1], 1)  # loads the compiled code, which is start-up
    print(f"{'set':14} {'energy':>8} {'mice':>8} {'ratio':>6} {'seconds':>8} {'mice':>7} {'speed-up':>8}")
    ratios = []
    for name in arguments.names or SETS:
        true, holed = holed_set(name, arguments.seed)
        start = time.process_time()
        draws = draw(holed, arguments.draws, random_state=arguments.seed, n_jobs=1)
        seconds = time.process_time() - start
        peers, peer_seconds = mice(holed, arguments.draws, arguments.seed)
        ours, theirs = mean_energy(true, draws), mean_energy(true, peers)
        ratios.append((ours / theirs, peer_seconds / seconds))
        figures = f"{ours:8.5f} {theirs:8.5f} {ours / theirs:6.2f} {seconds:8.2f} {peer_seconds:7.2f}"
        print(f"{name:14} {figures} {peer_seconds / seconds:8.1f}", flush=True)
    energy, speed = (geometric_mean(list(column)) for column in zip(*ratios, strict=True))
    print(f"{'geometric mean':32} {energy:6.2f} {speed:25.1f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=("coverage", "mice"))
    parser.add_argument("names", nargs="*", help="designs or data sets; all by default")
    for name, default in {"repeats": 500, "draws": 5, "rows": 300, "seed": 0}.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    arguments = parser.parse_args()
    with threadpool_limits(1):
        (report_coverage if arguments.part == "coverage" else report_mice)(arguments)


if __name__ == "__main__":
    main()

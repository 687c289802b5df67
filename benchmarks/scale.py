"""Time and memory of the command line on large generated files: `python -m benchmarks.scale PART`.

files      fit and fill, file to file, on a tenth of the rows and on all
panel      the same for `auto` on entities of 100 days, in shuffled rows
wide       the same for 2,000 rows of 1,000 columns
stream     fill from a saved model, on a tenth of the rows and on all
sampling   what learning from a sample costs in error
estimates  the estimated time of the slow methods, beside their CPU time
"""

import argparse
import os
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from importlib import import_module
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np

from benchmarks.yardstick import hide, relative_error
from weka_impute.imputers import methods
from weka_impute.io.files import write
from weka_impute.table import DAY, Attribute, Kind, Table

_LABELS = (2, 3, 5, 8, 12, 30)
# The constants that bound each method's sample.
_SAMPLE_LIMITS = {
    "auto": ("weka_impute.algorithms.stacking.plan", ("_MOST_ROWS", "_MOST_CELLS")),
    "em": ("weka_impute.learners.gaussian", ("_ROWS_PER_COORDINATE", "_MOST_CELLS")),
    "mlp": ("weka_impute.imputers.mlp", ("_SAMPLE_ROWS", "_SAMPLE_CELLS")),
}


class Run(NamedTuple):
    seconds: float
    cpu_seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s ({self.cpu_seconds:.1f} s of CPU), {self.megabytes:,.0f} MB"


def generated(rows: int, columns: int = 20) -> Table:
    """Half numbers, a fifth whole numbers and the rest labels, all curved functions of a few factors."""
    random = np.random.default_rng(0)
    loadings = random.normal(size=(columns, 2, 4 + columns // 50))
    factors = random.normal(size=(rows, loadings.shape[2]))
    cells, attributes = np.empty((rows, columns), order="F"), []
    for column, (straight, curved) in enumerate(loadings):
        values = factors @ straight + 2 * np.sin(factors @ curved / 2) + random.normal(0, 0.5, rows)
        values /= values.std()
        if column % 10 < 5:
            cells[:, column], attribute = (50 + 20 * values).round(4), Attribute(f"x{column}")
        elif column % 10 < 7:
            cells[:, column], attribute = (1000 + 200 * values).round(), Attribute(f"n{column}", integer=True)
        else:
            labels = tuple(f"label{code}" for code in range(_LABELS[column % len(_LABELS)]))
            cells[:, column] = np.digitize(values, np.linspace(-2, 2, len(labels) + 1)[1:-1])
            attribute = Attribute(f"c{column}", Kind.NOMINAL, labels)
        attributes.append(attribute)
    return Table(cells, tuple(attributes))


def generated_panel(rows: int, days: int = 100) -> Table:
    """An entity, a date, and 18 numbers with a level in each entity, which follow a few wandering factors."""
    random, count = np.random.default_rng(0), rows // days
    walks = random.normal(size=(count, days, 4)).cumsum(axis=1) / 5 + 0.3 * random.normal(size=(days, 4))
    values = walks @ random.normal(size=(4, 18)) + random.normal(size=(count, 1, 18))
    values = (50 + 5 * values + random.normal(size=values.shape)).round(4).reshape(-1, 18)
    values[random.random(values.shape) < 0.1] = np.nan
    cells = np.column_stack(
        [np.arange(count).repeat(days), np.tile(np.arange(days) + 19_000.0, count) * DAY, values]
    )
    keys = (Attribute("id", integer=True), Attribute("date", Kind.DATE, date_format="yyyy-MM-dd"))
    return Table(random.permutation(cells), (*keys, *(Attribute(f"x{column}") for column in range(18))))


def _write(path: Path, rows: int, columns: int | None) -> None:
    write(generated_panel(rows) if columns is None else hide(generated(rows, columns), 0.1), path)


def data_file(folder: Path, rows: int, columns: int | None, format: str) -> Path:
    """Made by another process, since a child starts with its parent's peak memory. No columns: a panel."""
    path = folder / f"{rows}x{columns or 'panel'}.{format}"
    if not path.exists():
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_write, path, rows, columns).result()
    return path


def impute(path: Path, *options: str | Path) -> Run:
    output = path.with_name(f"filled{path.suffix}")
    words = [sys.executable, "-m", "weka_impute", "impute", path, "-o", output, "-q", *options]
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawn(sys.executable, list(map(str, words)), os.environ), 0)
    if status:
        raise SystemExit(f"{' '.join(map(str, words))} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return Run(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * unit / 1e6)


def _at_two_sizes(title: str, settings: argparse.Namespace, format: str, *options: str | Path) -> None:
    sizes = settings.rows // 10, settings.rows
    small, large = (impute(data_file(settings.folder, rows, 20, format), *options) for rows in sizes)
    print(f"| {title} | {format} | {small} | {large} | {large.seconds / small.seconds:.1f} |", flush=True)


def files(settings: argparse.Namespace) -> None:
    for method in settings.methods:
        for format in settings.formats:
            _at_two_sizes(method, settings, format, "--method", method, "--class", "none")


def panel(settings: argparse.Namespace) -> None:
    for format in settings.formats:
        paths = (
            data_file(settings.folder, rows, None, format) for rows in (settings.rows // 10, settings.rows)
        )
        print(f"| {format} |", *(f"{impute(path, '--class', 'none')} |" for path in paths), flush=True)


def wide(settings: argparse.Namespace) -> None:
    path = data_file(settings.folder, 2000, 1000, settings.formats[0])
    for method in settings.methods:
        print(f"| {method} | {impute(path, '--method', method, '--class', 'none')} |", flush=True)


def stream(settings: argparse.Namespace) -> None:
    for method in settings.methods:
        model, path = settings.folder / f"{method}.model", data_file(settings.folder, 10_000, 20, "arff")
        impute(path, "--method", method, "--class", "none", "--save", model)
        for format in settings.formats:
            _at_two_sizes(method, settings, format, "--model", model)


# A method, its options, and the rows and columns of a table on which it takes a few seconds.
ESTIMATED: dict[str, tuple[str, dict[str, Any], int, int]] = {
    "irssi": ("irssi", {"epochs": 1, "rounds": 1}, 1500, 7),
    "irssi-wide": ("irssi", {"epochs": 1, "rounds": 1}, 300, 20),
    "irssi-native": ("irssi", {"engine": "native"}, 5000, 10),
    "irmi": ("irmi", {}, 1500, 10),
    "irmi-native": ("irmi", {"engine": "native"}, 10_000, 10),
    "supervised": ("supervised", {}, 5000, 10),
    "supervised-native": ("supervised", {"engine": "native"}, 30_000, 20),
    "simple-nearest-neighbor": ("simple-nearest-neighbor", {}, 4000, 20),
    "knn": ("knn", {}, 50_000, 20),
    "knn-wide": ("knn", {}, 8000, 200),
    "hot-deck": ("hot-deck", {}, 50_000, 20),
    "lls": ("lls", {}, 30_000, 20),
    "em": ("em", {}, 300, 600),
    "svd": ("svd", {}, 300, 600),
    "svm": ("svm", {}, 30_000, 20),
    "svm-select": ("svm", {"select": True, "folds": 2}, 400, 10),
    "mlp-select": ("mlp", {"select": True, "folds": 2, "starts": 1, "grid_epochs": [50]}, 2000, 10),
    "mlp-select-wide": ("mlp", {"select": True, "folds": 2, "starts": 1, "grid_epochs": [10]}, 900, 30),
}


def estimates(settings: argparse.Namespace) -> None:
    for case in settings.cases or ESTIMATED:
        name, options, rows, columns = ESTIMATED[case]
        method, table = methods()[name], hide(generated(rows, columns), 0.1)
        if "select" not in options:
            method(n_jobs=1, **options).fit_transform(hide(generated(60, 8), 0.1))  # compiles and loads
        imputer, started = method(n_jobs=1, **options), time.process_time()
        imputer.fit_transform(table)
        taken, estimate = time.process_time() - started, imputer._cost(table).seconds
        print(f"| {case} | {rows:,} x {columns} | {estimate:.1f} s | {taken:.1f} s |", flush=True)


def sampling(settings: argparse.Namespace) -> None:
    """Each method fills the same held-out rows, having learnt from its usual sample or from more."""
    true = generated(settings.rows + 20_000)
    holed, learnt, asked = hide(true, 0.1), slice(settings.rows), slice(settings.rows, None)
    for name in filter(_SAMPLE_LIMITS.__contains__, settings.methods):
        module, limits = _SAMPLE_LIMITS[name]
        constants = vars(import_module(module))
        for factor in settings.factors:
            with patch.dict(constants, {limit: int(factor * constants[limit]) for limit in limits}):
                started = time.process_time()
                imputer = methods()[name]().fit(holed.take(learnt))
                taken = time.process_time() - started
                error = relative_error(
                    true.take(asked), holed.take(asked), imputer.transform(holed.take(asked))
                )
            print(f"| {name} | {factor:g} x the sample | {error:.4f} | {taken:.1f} s of CPU |", flush=True)


def main() -> None:
    parts = {part.__name__: part for part in (files, panel, wide, stream, sampling, estimates)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("part", choices=parts)
    parser.add_argument("--methods", nargs="+", default=["auto", "mean-mode", "em", "mlp"])
    parser.add_argument("--formats", nargs="+", default=["arff", "csv", "parquet"])
    parser.add_argument("--cases", nargs="+", choices=ESTIMATED, help="For estimates.")
    parser.add_argument("--factors", nargs="+", type=float, default=[1, 5], help="For sampling.")
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--folder", type=Path, help="Keep the generated files here, for later runs.")
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        settings.folder = settings.folder or Path(scratch)
        parts[settings.part](settings)


if __name__ == "__main__":
    main()

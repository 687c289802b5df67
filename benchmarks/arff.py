"""ARFF reading and writing against WEKA's loader and saver, on generated files of 20 MB.

    python -m benchmarks.arff [SHAPE or FILE ...]

Each time is the best of a few passes in this process, after a first pass that warms both sides up.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.timing import best_time
from weka_impute.bridge.jvm import java_class
from weka_impute.io.files import read, write
from weka_impute.table import Attribute, Floats, Kind, Source, Table

SHAPES = ("mixed", "gaps", "quoted", "dates", "strings", "decimals", "wide", "sparse")
MEGABYTES = 20

_WORDS = ["no", "yes", "single", "married", "retired", "services", "technician", "self-employed", "unknown"]


def make_table(shape: str, rows: int) -> Table:
    """Like a survey of 7 whole numbers and 10 labels. Each shape adds to the last, up to `strings`."""
    random = np.random.default_rng(0)
    if shape in ("decimals", "wide"):
        width, decimals = (20, 17) if shape == "decimals" else (2000, 3)
        cells = random.normal(size=(rows, width)).round(decimals)
        return Table(cells, tuple(Attribute(f"x{column}") for column in range(width)))
    level = SHAPES.index(shape)
    labels = [f"{word} ({code})" if level >= 2 else word for code, word in enumerate(_WORDS)]
    attributes = [Attribute(f"x{column}") for column in range(7)]
    attributes += [Attribute(f"c{column}", Kind.NOMINAL, tuple(labels[: 2 + column])) for column in range(10)]
    columns = [random.integers(10 ** (1 + column % 5), size=rows) for column in range(7)]
    columns += [random.integers(len(attribute.labels), size=rows) for attribute in attributes[7:]]
    if level >= 3:
        attributes[0] = Attribute("time", Kind.DATE, date_format="yyyy-MM-dd HH:mm:ss")
        columns[0] = random.integers(2 * 10**9, size=rows) * 1000
    if level >= 4:
        notes = tuple(f"Order {row:07} was sent to the customer's address" for row in range(rows))
        attributes[1], columns[1] = Attribute("note", Kind.STRING, notes), np.arange(rows)
    cells = np.column_stack(columns).astype(float)
    if level >= 1:
        cells[random.random(cells.shape) < 0.1] = np.nan
    return Table(cells, tuple(attributes))


def make_sparse(path: Path) -> None:
    random = np.random.default_rng(0)
    with path.open("w") as stream:
        stream.write(
            "@relation words\n" + "".join(f"@attribute w{c} numeric\n" for c in range(500)) + "@data\n"
        )
        while stream.tell() < MEGABYTES * 1e6:
            columns = np.flatnonzero(random.random(500) < 0.15).tolist()
            stream.write("{" + ",".join(f"{c} {c * len(columns) % 97 + 1}" for c in columns) + "}\n")


def make_file(shape: str, path: Path) -> Path:
    if shape == "sparse":
        make_sparse(path)
    else:
        write(make_table(shape, 500), path)
        write(make_table(shape, round(500 * MEGABYTES * 1e6 / path.stat().st_size)), path)
    return path


def weka_read(path: Path) -> object:
    loader = java_class("weka.core.converters.ArffLoader")()
    loader.setFile(java_class("java.io.File")(str(path)))
    return loader.getDataSet()


def weka_write(instances: object, path: Path) -> None:
    saver = java_class("weka.core.converters.ArffSaver")()
    saver.setInstances(instances)
    saver.setFile(java_class("java.io.File")(str(path)))
    saver.writeBatch()


def filled(cells: Floats) -> Floats:
    return np.where(np.isnan(cells), np.nanmin(cells, axis=0), cells)


def measure(path: Path, output: Path, timed: Callable[[Callable[[], object]], float], jobs: int) -> str:
    table = read(path)
    table = table.with_cells(filled(table.cells))
    reading, loading = timed(lambda: read(path, n_jobs=jobs)), timed(lambda: weka_read(path))
    patching = timed(lambda: write(table, output, n_jobs=jobs))
    rendering = timed(lambda: write(replace(table, source=Source()), output, n_jobs=jobs))
    saving = timed(partial(weka_write, weka_read(path), output))
    figures = f"{reading:.3f} | {loading:.3f} | {loading / reading:.1f} | {patching:.3f} | {rendering:.3f}"
    return f"| {path.stem} | {figures} | {saving:.3f} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("inputs", nargs="*", default=SHAPES, help=f"files, or some of {', '.join(SHAPES)}")
    parser.add_argument("--passes", type=int, default=3)
    parser.add_argument("--jobs", type=int, default=0, help="our threads; 0 for one a core")
    parser.add_argument("--cpu", action="store_true", help="count processor time instead of elapsed time")
    arguments = parser.parse_args()
    clock = time.process_time if arguments.cpu else time.perf_counter
    timed = partial(best_time, passes=arguments.passes + 1, clock=clock)  # one warms up
    print("| File | Read (s) | WEKA reads | Ratio | Write, filled | Write, no source | WEKA writes |")
    print("|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in arguments.inputs:
            path = make_file(name, Path(folder, f"{name}.arff")) if name in SHAPES else Path(name)
            print(measure(path, Path(folder, "out.arff"), timed, arguments.jobs), flush=True)


if __name__ == "__main__":
    main()

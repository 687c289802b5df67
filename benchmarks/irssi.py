"""IRSSI's speed and error.

`exact` times `as_original` against `--jobs 1` and a plain transcription of the original, each in a new
process, and checks that their cells are the same. `engines` sets the native engine against WEKA's in one
warm process, and `processes` as whole commands on 1,000 rows.
"""

import argparse
import hashlib
import subprocess
import sys
import tempfile
import time
import warnings
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.plain_irssi import plain_irssi
from benchmarks.yardstick import hide, load, relative_error
from weka_impute import IRSSIImputer, write
from weka_impute.table import Attribute, Source, Table

SETS = {
    "exact": ("vote", "soybean", "cleveland", "credit-rating"),
    "engines": ("vote", "soybean", "breast-cancer", "iris", "wine", "glass", "cleveland", "credit-rating"),
    "processes": ("kr-vs-kp", "segment", "credit-g"),
}


def exact(name: str) -> None:
    runs = {
        way: _timed([sys.executable, "-m", __spec__.name, "cells", name, way]) for way in ("plain", "1", "2")
    }
    same = len({digest for _, digest in runs.values()}) == 1
    plain, one, two = (seconds for seconds, _ in runs.values())
    print(f"{name}: plain {plain:.1f} s, 1 job {one:.1f} s, 2 jobs {two:.1f} s;", end=" ")
    print(f"{plain / two:.2f} and {one / two:.2f} times as fast; same cells: {same}")


def cells(name: str, way: str) -> None:
    holed = hide(load(name))
    # The original needs a class, which it blanks.
    with_class = np.column_stack([holed.cells, np.zeros(len(holed))])
    table = Table(with_class, (*holed.attributes, Attribute("the class")), class_index=len(holed.names))
    if way == "plain":
        _start_jvm_as_the_original_would()
        filled = plain_irssi(table)
    else:
        warnings.simplefilter("ignore")
        filled = IRSSIImputer(as_original=True, n_jobs=int(way)).fit_transform(table).cells
    print(hashlib.sha256(np.ascontiguousarray(filled).tobytes()).hexdigest())


def engines(name: str) -> None:
    true = load(name)
    holed = hide(true)
    results = []
    for engine in ("weka", "native"):
        IRSSIImputer(engine=engine, epochs=1).fit_transform(holed.take(slice(100)))
        start = time.perf_counter()
        filled = IRSSIImputer(engine=engine).fit_transform(holed)
        results.append((time.perf_counter() - start, relative_error(true, holed, filled)))
    (slow, weka), (quick, native) = results
    print(f"{name}: WEKA {slow:.2f} s, native {quick:.3f} s, {slow / quick:.0f} times as fast;", end=" ")
    print(f"relative error {weka:.3f} and {native:.3f}")


def processes(name: str) -> None:
    table = load(name)
    table = hide(table.take(np.random.default_rng(0).permutation(len(table))[:1000]))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "holed.arff")
        write(replace(table, source=Source()), path)
        command = [sys.executable, "-m", "weka_impute", "impute", str(path), "--class=none", "--method=irssi"]
        _timed([*command, "--engine=native"])
        quick, slow = (_timed([*command, f"--engine={engine}"])[0] for engine in ("native", "weka"))
    print(f"{name}: WEKA {slow:.1f} s, native {quick:.2f} s, {slow / quick:.0f} times as fast")


def _start_jvm_as_the_original_would() -> None:
    """With Java's default settings."""
    import logging

    from weka.core import jvm

    jvm.start(logging_level=logging.ERROR)


def _timed(command: list[str]) -> tuple[float, str]:
    start = time.perf_counter()
    output = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return time.perf_counter() - start, output


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*SETS, "cells"])
    parser.add_argument("sets", nargs="*")
    arguments = parser.parse_args()
    if arguments.part == "cells":
        cells(*arguments.sets)
        return
    for name in arguments.sets or SETS[arguments.part]:
        {"exact": exact, "engines": engines, "processes": processes}[arguments.part](name)


if __name__ == "__main__":
    main()

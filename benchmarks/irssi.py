"""IRSSI's speed and error.

`exact` times `as_original` against a plain transcription of the original, each in a new process, and checks
that their cells are the same. `engines` sets the native engine against WEKA's, in CPU time of one warm
process.
"""

import argparse
import hashlib
import subprocess
import sys
import time
import warnings

import numpy as np

from benchmarks.plain_irssi import plain_irssi
from benchmarks.timing import timed
from benchmarks.yardstick import hide, load, relative_error
from weka_impute import IRSSIImputer
from weka_impute.table import Attribute, Table

SETS = {
    "exact": ("vote", "soybean", "cleveland"),
    "engines": ("vote", "soybean", "breast-cancer", "iris", "wine", "glass", "cleveland", "credit-rating"),
}


def exact(name: str) -> None:
    (plain, theirs), (seconds, ours) = (_timed_cells(name, way) for way in ("plain", "ours"))
    print(f"{name}: plain {plain:.1f} s, ours {seconds:.1f} s, {plain / seconds:.2f} times as fast;", end=" ")
    print(f"same cells: {ours == theirs}")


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
        filled = IRSSIImputer(as_original=True).fit_transform(table).cells
    print(hashlib.sha256(np.ascontiguousarray(filled).tobytes()).hexdigest())


def engines(name: str) -> None:
    true = load(name)
    holed = hide(true)
    results = []
    for engine in ("weka", "native"):
        IRSSIImputer(engine=engine, epochs=1, rounds=1).fit_transform(holed.take(slice(100)))
        imputer = IRSSIImputer(engine=engine, n_jobs=1)
        filled, seconds = timed(imputer.fit_transform, holed, clock=time.process_time)
        results.append((seconds, relative_error(true, holed, filled)))
    (slow, weka), (quick, native) = results
    print(f"{name}: WEKA {slow:.2f} s, native {quick:.3f} s, {slow / quick:.0f} times as fast;", end=" ")
    print(f"relative error {weka:.3f} and {native:.3f}")


def _start_jvm_as_the_original_would() -> None:
    """With Java's default settings."""
    import logging

    from weka.core import jvm

    jvm.start(logging_level=logging.ERROR)


def _timed_cells(name: str, way: str) -> tuple[float, bytes]:
    digest, seconds = timed(
        subprocess.check_output, [sys.executable, "-m", __spec__.name, "cells", name, way]
    )
    return seconds, digest


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=[*SETS, "cells"])
    parser.add_argument("sets", nargs="*")
    arguments = parser.parse_args()
    if arguments.part == "cells":
        cells(*arguments.sets)
        return
    for name in arguments.sets or SETS[arguments.part]:
        {"exact": exact, "engines": engines}[arguments.part](name)


if __name__ == "__main__":
    main()

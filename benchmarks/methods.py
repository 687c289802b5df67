"""Every method's error, time and peak memory, beside scikit-learn's imputers.

    python -m benchmarks.methods [--methods knn,em] [--sets iris,letter] [--results FILE]

Each cell of the table is a process of its own, with 30% of the cells hidden. The time is the CPU time of
`fit_transform` on one thread after a warm-up, so it leaves out reading, start-up and compiling; the memory
is the whole process's. Runs that the results file already holds are not repeated.
"""

import argparse
import json
import os
import resource
import signal
import subprocess
import sys
import time
import warnings
from collections.abc import Callable, Iterator
from itertools import product
from pathlib import Path

import numpy as np

from benchmarks import sklearn_peers
from benchmarks.timing import Clock, best_time, timed
from benchmarks.yardstick import SETS, geometric_mean, hide, load, relative_error
from weka_impute.core.schemes import parse_scheme
from weka_impute.imputers import methods
from weka_impute.learners.encoding import Encoding
from weka_impute.table import Attribute, Kind, Table

LARGE = ("letter", "bank-marketing", "generated")
PEERS = ("sklearn-simple", "sklearn-knn", "sklearn-iterative")
SCHEMES = sorted(
    [
        *methods().keys() - {"null", "multi", "interpolation"},
        *(f"{name} -engine native" for name in ("irssi", "irmi", "supervised")),
    ]
)
_REPEAT_UNDER = 0.1  # seconds; a quick run is repeated, and its best time counts

Result = dict[str, float]


def generated(rows: int = 100_000) -> Table:
    """Sixteen numbers and four labels that depend on five hidden factors."""
    random = np.random.default_rng(0)
    factors = random.normal(size=(rows, 5))
    numbers = np.tanh(factors @ random.normal(size=(5, 16))) + random.normal(0, 0.3, (rows, 16))
    labels = [(factors @ random.normal(size=(5, 4))).argmax(axis=1) for _ in range(4)]
    attributes = [Attribute(f"x{i}") for i in range(16)]
    attributes += [Attribute(f"c{i}", Kind.NOMINAL, tuple("abcd")) for i in range(4)]
    return Table(np.column_stack([numbers, *labels]), tuple(attributes))


def _warm_time(work: Callable[[], object], clock: Clock) -> tuple[object, float]:
    result, first = timed(work, clock=clock)
    # Under a limit CPU time comes in coarse steps, so for a quick run the best elapsed time stands for it.
    return result, best_time(work, 5) if first < _REPEAT_UNDER else first


def run_peer(name: str, holed: Table, clock: Clock = time.process_time) -> tuple[Table, float]:
    """On standardised numbers and dummies, whose making is not timed."""
    encoding = Encoding.standard(holed)
    matrix = encoding.encode(holed.cells)
    filled, seconds = _warm_time(
        lambda: sklearn_peers.make(name.removeprefix("sklearn-")).fit_transform(matrix), clock
    )
    return holed.with_cells(encoding.decode(filled)), seconds


def _run_ours(name: str, holed: Table) -> tuple[Table, float]:
    imputer = parse_scheme(name, methods()).set_params(n_jobs=1)
    return _warm_time(lambda: imputer.fit_transform(holed), time.process_time)


def measure(method: str, names: list[str], limit: int) -> Iterator[Result]:
    """The system ends the process once a set has taken `limit` seconds of CPU."""
    warnings.simplefilter("ignore")
    run, small = run_peer if method in PEERS else _run_ours, generated(60)
    run(method, hide(Table(small.cells[:, 14:18], small.attributes[14:18])))
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    for name in names:
        true = generated() if name == "generated" else load(name)
        resource.setrlimit(resource.RLIMIT_CPU, (round(time.process_time()) + limit, resource.RLIM_INFINITY))
        filled, seconds = run(method, holed := hide(true))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
        yield {"error": relative_error(true, holed, filled), "seconds": seconds, "megabytes": peak}


def _in_own_process(method: str, names: list[str], limit: int) -> dict[str, Result]:
    """A set on which the time runs out has an empty result."""
    if not names:
        return {}
    command = [sys.executable, "-m", "benchmarks.methods", f"--limit={limit}", "--one", method, *names]
    one_thread = dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1")
    done = subprocess.run(command, stdout=subprocess.PIPE, env=os.environ | one_thread)
    results = list(map(json.loads, done.stdout.splitlines()))
    if done.returncode == -signal.SIGXCPU:
        results.append({})
    else:
        done.check_returncode()
    return dict(zip(names, results, strict=False)) | _in_own_process(method, names[len(results) :], limit)


def _cell(results: list[Result | None]) -> str:
    if None in results:
        return "not run"
    if late := sum(not result for result in results):
        return "over the limit" + f" on {late}" * (len(results) > 1)
    errors, seconds, peaks = (
        [result[key] for result in results] for key in ("error", "seconds", "megabytes")
    )
    return f"{geometric_mean(errors):.3f}, {float(f'{sum(seconds):.2g}'):g} s, {max(peaks):.0f} MB"


def _groups(sets: list[str], each: bool) -> dict[str, list[str]]:
    small = [] if each else [name for name in sets if name in SETS]
    groups = {f"{len(small)} small sets": small} if len(small) > 1 else {}
    return groups | {name: [name] for name in sets if not groups or name not in small}


def table(results: dict[str, dict[str, Result]], chosen: list[str], groups: dict[str, list[str]]) -> str:
    """Markdown. The sets of a group share a column: geometric mean of errors, total time, highest peak."""
    lines = [["Method", *groups], ["---"] * (len(groups) + 1)]
    for method in chosen:
        known = results.get(method, {})
        lines.append(
            [f"`{method}`", *(_cell([known.get(name) for name in names]) for names in groups.values())]
        )
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--methods", default=",".join([*SCHEMES, *PEERS]), help="of %(default)s")
    parser.add_argument("--sets", default="small,large", help="names, small (the yardstick's 12) or large")
    parser.add_argument("--results", type=Path, help="a JSON file to resume from and add to")
    parser.add_argument("--limit", type=int, default=60, help="seconds of CPU for one set")
    parser.add_argument("--each", action="store_true", help="give each small set its own column")
    parser.add_argument("--report", action="store_true", help="run nothing, only print the results")
    parser.add_argument("--one", nargs="+", help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.one:
        for result in measure(given.one[0], given.one[1:], given.limit):
            print(json.dumps(result), flush=True)
        return
    chosen = given.methods.split(",")
    if unknown := {name.split()[0] for name in chosen} - {*methods(), *PEERS}:
        parser.error(f"there is no method {', '.join(sorted(unknown))}")
    sets = [
        name for word in given.sets.split(",") for name in {"small": SETS, "large": LARGE}.get(word, [word])
    ]
    results = json.loads(given.results.read_text()) if given.results and given.results.exists() else {}
    groups = _groups(sets, given.each)
    for method, names in product([] if given.report else chosen, groups.values()):
        known = results.setdefault(method, {})
        known |= _in_own_process(method, [name for name in names if name not in known], given.limit)
        print(method, *names[:1], _cell([known[name] for name in names]), file=sys.stderr)
        if given.results:
            given.results.write_text(json.dumps(results, indent=1))
    print(table(results, chosen, groups))


if __name__ == "__main__":
    main()

"""Every method's error, time and peak memory, beside scikit-learn's imputers.

    python -m benchmarks.methods [--methods knn,em] [--sets iris,letter] [--results FILE]

Each method runs on each set in a process of its own, with 30% of the cells hidden. The time is that of
`fit_transform` after a warm-up, so it leaves out reading, start-up and compiling; the memory is the whole
process's. Runs that the results file already holds are not repeated.
"""

import argparse
import json
import resource
import subprocess
import sys
import warnings
from collections.abc import Callable
from pathlib import Path

import numpy as np

from benchmarks import sklearn_peers
from benchmarks.timing import best_time, timed
from benchmarks.yardstick import SETS, geometric_mean, hide, load, relative_error
from weka_impute.core.schemes import parse_scheme
from weka_impute.imputers import methods
from weka_impute.learners.encoding import Encoding
from weka_impute.table import Attribute, Kind, Table

LARGE = ("letter", "bank-marketing", "generated")
PEERS = ("sklearn-simple", "sklearn-knn", "sklearn-iterative")
SCHEMES = sorted(
    [
        *methods().keys() - {"null", "multi"},
        *(f"{name} -engine native" for name in ("irssi", "irmi", "supervised")),
    ]
)
_REPEAT_UNDER = 0.2  # seconds; a quick run is repeated, and its best time counts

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


def _warm_time(work: Callable[[], object]) -> tuple[object, float]:
    result, first = timed(work)
    return result, best_time(work, 5) if first < _REPEAT_UNDER else first


def run_peer(name: str, holed: Table) -> tuple[Table, float]:
    """On standardised numbers and dummies, whose making is not timed."""
    encoding = Encoding.standard(holed)
    matrix = encoding.encode(holed.cells)
    filled, seconds = _warm_time(
        lambda: sklearn_peers.make(name.removeprefix("sklearn-")).fit_transform(matrix)
    )
    return holed.with_cells(encoding.decode(filled)), seconds


def _run_ours(name: str, holed: Table) -> tuple[Table, float]:
    return _warm_time(lambda: parse_scheme(name, methods()).fit_transform(holed))


def measure(method: str, name: str) -> Result:
    warnings.simplefilter("ignore")
    true = generated() if name == "generated" else load(name)
    holed, run = hide(true), run_peer if method in PEERS else _run_ours
    small = generated(60)
    run(method, hide(Table(small.cells[:, 14:18], small.attributes[14:18])))
    filled, seconds = run(method, holed)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return {"error": relative_error(true, holed, filled), "seconds": seconds, "megabytes": peak}


def _in_own_process(method: str, name: str, timeout: float) -> Result:
    """An empty result if the time runs out."""
    command = [sys.executable, "-m", "benchmarks.methods", "--one", method, name]
    try:
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, timeout=timeout, check=True).stdout)
    except subprocess.TimeoutExpired:
        return {}


def _cell(results: list[Result | None]) -> str:
    if None in results:
        return "not run"
    if late := sum(not result for result in results):
        return "timed out" + f" on {late}" * (len(results) > 1)
    errors, seconds, peaks = (
        [result[key] for result in results] for key in ("error", "seconds", "megabytes")
    )
    return f"{geometric_mean(errors):.3f}, {float(f'{sum(seconds):.2g}'):g} s, {max(peaks):.0f} MB"


def table(results: dict[str, dict[str, Result]], chosen: list[str], sets: list[str], each: bool) -> str:
    """Markdown. The small sets share a column: geometric mean of errors, total time, highest peak."""
    small = [] if each else [name for name in sets if name in SETS]
    groups = {f"{len(small)} small sets": small} if len(small) > 1 else {}
    groups |= {name: [name] for name in sets if not groups or name not in small}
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
    parser.add_argument("--timeout", type=float, default=60, help="seconds for one run")
    parser.add_argument("--each", action="store_true", help="give each small set its own column")
    parser.add_argument("--report", action="store_true", help="run nothing, only print the results")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.one:
        print(json.dumps(measure(*given.one)))
        return
    chosen = given.methods.split(",")
    if unknown := {name.split()[0] for name in chosen} - {*methods(), *PEERS}:
        parser.error(f"there is no method {', '.join(sorted(unknown))}")
    sets = [
        name for word in given.sets.split(",") for name in {"small": SETS, "large": LARGE}.get(word, [word])
    ]
    results = json.loads(given.results.read_text()) if given.results and given.results.exists() else {}
    for method in [] if given.report else chosen:
        for name in sets:
            if name not in results.setdefault(method, {}):
                results[method][name] = _in_own_process(method, name, given.timeout)
                print(method, name, _cell([results[method][name]]), file=sys.stderr)
                if given.results:
                    given.results.write_text(json.dumps(results, indent=1))
    print(table(results, chosen, sets, given.each))


if __name__ == "__main__":
    main()

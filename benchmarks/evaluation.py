"""How often `describe` cries wolf or finds a cause, and how long `describe` and `compare` take.

python -m benchmarks.evaluation alarms | speed | compare [SET ...]
"""

import sys
import time

import numpy as np

from benchmarks.yardstick import DATA, SETS, load
from weka_impute import inject, read
from weka_impute.evaluation.comparing import compare
from weka_impute.evaluation.describing import describe
from weka_impute.table import Attribute, Table

SEEDS = range(20)


def alarms() -> None:
    """Gaps go into the complete rows of each set. For MAR, one random column drives all the others' gaps."""
    false = runs = found = first = dependent = 0
    for name in SETS:
        table = load(name)
        table = table.take(~table.gaps.any(axis=1))
        # A column that is nearly constant drives next to nothing.
        commonest = [np.unique(values, return_counts=True)[1].max() for values in table.cells.T]
        drivers = np.flatnonzero(np.array(commonest) <= 0.9 * len(table))
        for seed in SEEDS:
            chance = describe(inject(table, 0.3 if seed % 2 else 0.02, random_state=seed)).dependences
            false, runs = false + bool(chance.on_values or chance.on_gaps), runs + 1
            driver = int(np.random.default_rng(seed).choice(drivers))
            holed = inject(table, 0.3, "mar", columns=[driver], invert=True, random_state=seed)
            causes: dict[str, list[str]] = {}
            for dependence in describe(holed).dependences.on_values:
                causes.setdefault(dependence.column, []).append(dependence.on)
            dependent += len(table.names) - 1
            found += sum(table.names[driver] in names for names in causes.values())
            first += sum(table.names[driver] == names[0] for names in causes.values())
    print(f"MCAR: some finding in {false} of {runs} tables")
    print(f"MAR: of {dependent} columns, the driver is named for {found / dependent:.1%}", end="")
    print(f" and named first for {first / dependent:.1%}")


def speed() -> None:
    describe([[1.0, None], [2.0, 1.0]])  # imports
    random = np.random.default_rng(0)
    for rows, columns in ((1_000_000, 20), (2000, 1000)):
        cells = np.where(random.random((rows, columns)) < 0.2, np.nan, random.normal(size=(rows, columns)))
        table = Table(np.asfortranarray(cells), tuple(Attribute(f"x{index}") for index in range(columns)))
        started = time.process_time()
        describe(table)
        print(f"describe, {rows:,} x {columns:,}: {time.process_time() - started:.1f} s of CPU")


def comparisons(*names: str) -> None:
    for name in names or ("iris", "credit-g", "letter"):
        table = read(next(DATA.rglob(f"{name}.arff")))
        started = time.process_time()
        found = compare(table)
        seconds = time.process_time() - started
        print(f"compare, {name}: {len(found.methods)} methods on {found.rows:,} rows, {seconds:.0f} s of CPU")


if __name__ == "__main__":
    parts = {"alarms": alarms, "speed": speed, "compare": comparisons}
    if len(sys.argv) < 2 or sys.argv[1] not in parts:
        raise SystemExit(__doc__)
    parts[sys.argv[1]](*sys.argv[2:])

"""The data sets and the measure of error that the benchmarks share."""

import os
from pathlib import Path

import numpy as np

from weka_impute import read
from weka_impute.evaluation import measures
from weka_impute.table import Table

DATA = Path(os.environ.get("WEKA_IMPUTE_DATA", Path(__file__).parents[2] / "shared" / "data"))
SETS = (
    *("iris", "wine", "glass", "ionosphere", "vote", "soybean", "kr-vs-kp", "cleveland"),
    *("credit-rating", "credit-g", "segment", "abalone"),
)
_CLASS_FIRST = {"wine", "solar-flare"}
_IDENTIFIER_FIRST = {"zoo", "splice", "hayes-roth"}


def load(name: str) -> Table:
    """NAME.arff from anywhere under DATA, without its class. No column is integer, so no fill is rounded."""
    path = next(DATA.rglob(f"{name}.arff"), None)
    if path is None:
        raise SystemExit(f"{name}.arff is not under {DATA}: set WEKA_IMPUTE_DATA to the folder that has it")
    table = read(path)
    kept = slice(1, None) if name in _CLASS_FIRST else slice(name in _IDENTIFIER_FIRST, -1)
    attributes = [type(a)(a.name, a.kind, a.labels) for a in table.attributes[kept]]
    return Table(table.cells[:, kept], tuple(attributes), relation=name)


def hide(table: Table, ratio: float = 0.3, seed: int = 0) -> Table:
    hidden = np.random.default_rng(seed).random(table.cells.shape) < ratio
    return table.with_cells(np.where(hidden, np.nan, table.cells))


def relative_error(true: Table, holed: Table, filled: Table) -> float:
    """The columns' errors on the hidden cells, summed, over the same sum for mean/mode."""
    return measures.relative_error(true, holed, filled)


def geometric_mean(values: list[float]) -> float:
    return float(np.exp(np.mean(np.log(values))))

"""Guards the error on the sample data, and holds the wide and the sampled path to the promises."""

import numpy as np
import pytest

from tests.support import SAMPLES
from weka_impute import AutoImputer, from_bytes, read
from weka_impute.algorithms.stacking import plan
from weka_impute.evaluation.measures import relative_error
from weka_impute.table import Attribute, Table


def holes(table, seed=0):
    hidden = np.random.default_rng(seed).random(table.cells.shape) < 0.3
    return table.with_cells(np.where(hidden, np.nan, table.cells))


# The limits are missForest's errors with these three seeds, as in docs/auto.md.
@pytest.mark.parametrize(("name", "limit"), [("iris", 0.495), ("vote", 0.507)])
def test_the_error_on_real_data_stays_below_that_of_missforest(name, limit):
    table = read(SAMPLES / f"{name}.arff")
    true = table.select(range(len(table.names) - 1))
    errors = [
        relative_error(true, holed, AutoImputer().fit_transform(holed))
        for holed in (holes(true, seed) for seed in range(3))
    ]
    assert np.mean(errors) < 0.98 * limit


@pytest.mark.parametrize(("rows", "columns"), [(120, 110), (1500, 6)], ids=["wide", "sampled"])
def test_the_promises_hold_on_every_path(rows, columns, monkeypatch):
    monkeypatch.setattr(plan, "_MOST_ROWS", 400)
    monkeypatch.setattr(plan, "_FEWEST_ROWS", 400)
    random = np.random.default_rng(0)
    cells = random.normal(size=(rows, 3)) @ random.normal(size=(3, columns)) + random.normal(
        size=(rows, columns)
    )
    cells[:, 0], cells[:, 1] = np.digitize(cells[:, 0], [-1, 1]), (10 * cells[:, 1]).round()
    kinds = (Attribute("label", "nominal", "abcd"), Attribute("count", integer=True))
    holed = holes(Table(cells, (*kinds, *(Attribute(f"x{at}") for at in range(2, columns)))))
    imputer = AutoImputer(n_jobs=1).fit(holed)
    filled = imputer.transform(holed).cells

    assert np.array_equal(filled[~holed.gaps], holed.cells[~holed.gaps])
    assert ((filled >= np.nanmin(holed.cells, axis=0)) & (filled <= np.nanmax(holed.cells, axis=0))).all()
    assert not (filled[:, :2] % 1).any()
    assert np.array_equal([imputer.transform(holed.take([row])).cells[0] for row in range(4)], filled[:4])
    assert np.array_equal(AutoImputer(n_jobs=3).fit_transform(holed).cells, filled)
    assert np.array_equal(from_bytes(imputer.to_bytes()).transform(holed).cells, filled)
    assert sum(imputer.summary_.filled.values()) == holed.gaps.sum()

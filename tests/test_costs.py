"""A method says beforehand if it will take hours or cannot fit into memory, and keeps to its cores."""

import warnings
from functools import cache

import numpy as np
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from weka_impute import Attribute, ImputeError, ImputeWarning, Table
from weka_impute.cli.main import main
from weka_impute.common import limits
from weka_impute.core import cost, filling
from weka_impute.imputers import methods
from weka_impute.imputers.base import Model
from weka_impute.imputers.knn import KNNImputer
from weka_impute.imputers.svd import SVDImputer, SVDModel


@cache
def table(rows, columns, labels=0):
    """Every other column is nominal if there are labels. A tenth of the cells are gaps."""
    random = np.random.default_rng(0)
    cells = random.integers(0, labels or 100, (min(rows, 1000), columns)).astype(float)
    cells[random.random(cells.shape) < 0.1] = np.nan
    names = tuple(map(str, range(labels)))
    attributes = [
        Attribute(f"a{n}", *(("nominal", names) if labels and n % 2 else ())) for n in range(columns)
    ]
    return Table(np.resize(cells, (rows, columns)), attributes)


def said(monkeypatch, name, shape, **options):
    """The warnings that are out when the method starts to learn."""
    method, heard = methods()[name], []
    monkeypatch.setattr(limits, "memory", lambda: 16e9)
    monkeypatch.setattr(method, "_unfilled", lambda *_: {})
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always", ImputeWarning)
        monkeypatch.setattr(method, "_learn", lambda *_: heard.extend(caught) or Model())
        method(n_jobs=1, **options).fit(table(*shape))
    return [str(warning.message) for warning in heard]


SLOW = [
    ("irssi", (100_000, 10), {}, "engine='native'"),
    ("irssi", (2000, 300), {}, "engine='native'"),
    ("irmi", (2000, 60, 30), {}, "engine='native'"),
    ("supervised", (20_000, 200, 20), {}, "engine='native'"),
    ("simple-nearest-neighbor", (200_000, 10), {}, "knn"),
    ("knn", (3_000_000, 5), {}, "max_donors=50000"),
    ("hot-deck", (3_000_000, 5), {}, "max_donors=50000"),
    ("lls", (3_000_000, 5), {}, "max_donors=50000"),
    ("svm", (20_000, 200, 20), {"max_rows": 20_000}, "max_rows="),
    ("mlp", (2000, 60, 30), {"select": True}, "grid_rules="),
]


@pytest.mark.parametrize(("name", "shape", "options", "remedy"), SLOW)
def test_hours_are_announced_before_the_work_starts(monkeypatch, name, shape, options, remedy):
    (message,) = said(monkeypatch, name, shape, **options)
    assert message.startswith(f"{name} will take about ")
    assert f"{shape[0]:,} rows of {shape[1]} columns" in message
    assert remedy in message


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("irssi", (100_000, 10), {"engine": "native"}),
        ("irssi", (100_000, 10), {"epochs": 0}),
        ("knn", (3_000_000, 5), {"max_donors": 50_000}),
        ("mlp", (2000, 60, 30), {}),
        *((name, (1000, 12, 5), {}) for name in methods() if name not in ("auto", "constant", "multi")),
    ],
)
def test_the_faster_choice_and_an_ordinary_table_get_no_warning(monkeypatch, name, shape, options):
    assert said(monkeypatch, name, shape, **options) == []


@pytest.mark.parametrize(
    ("name", "shape", "options"),
    [
        ("svm", (100_000, 10), {"max_rows": 100_000}),
        ("irssi", (200_000, 40, 100), {"engine": "native", "max_rows": 200_000}),
    ],
)
def test_what_cannot_fit_into_memory_is_refused(monkeypatch, name, shape, options):
    with pytest.raises(ImputeError, match=r"needs at least \d+ GB .* there is 16 GB"):
        said(monkeypatch, name, shape, **options)


def test_the_command_warns_even_when_quiet_and_goes_on(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(KNNImputer, "_cost", lambda *_: cost.Cost(7200, faster="wait less"))
    (tmp_path / "in.csv").write_text("a,b\n1,2\n2,4\n2,\n")
    with warnings.catch_warnings():
        warnings.simplefilter("default")
        assert main(["impute", str(tmp_path / "in.csv"), "--method", "knn", "--jobs", "1", "-q"]) == 0
    captured = capsys.readouterr()
    assert (
        "warning: knn will take about 2 hours on 3 rows of 2 columns. To be quicker, wait less"
        in captured.err
    )
    assert not captured.out.endswith(",\n")


def blas_threads():
    return {library["num_threads"] for library in threadpool_info() if library["user_api"] == "blas"}


def test_blas_has_one_thread_while_a_method_works_and_its_own_afterwards(monkeypatch):
    seen = []
    for owner, step in ((SVDImputer, "_learn"), (SVDModel, "predict")):
        real = getattr(owner, step)
        monkeypatch.setattr(
            owner, step, lambda *given, real=real: seen.append(blas_threads()) or real(*given)
        )
    with threadpool_limits(2, "blas"):
        SVDImputer().fit_transform(table(50, 4))
        assert (seen, blas_threads()) == ([{1}, {1}], {2})


def test_filling_block_by_block_changes_no_cell(monkeypatch):
    imputer = SVDImputer().fit(holed := table(500, 6, 3))
    whole = imputer.transform(holed).cells
    monkeypatch.setattr(filling, "_BLOCK_ROWS", 37)
    monkeypatch.setattr(filling, "_BLOCK_CELLS", 1)
    assert np.array_equal(imputer.transform(holed).cells, whole)

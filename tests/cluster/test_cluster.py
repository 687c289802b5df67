import json
import os
import pickle
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import ExitStack
from dataclasses import replace

import cloudpickle
import dask.dataframe as dd
import pandas as pd
import psutil
import pytest

from tests.cluster.processes import Processes, kill
from tests.support import ROOT, SAMPLES
from weka_impute import ImputeError, __version__, compare, inject, load, read, to_frame
from weka_impute.cli.main import main
from weka_impute.common import progress
from weka_impute.core.cluster import connection
from weka_impute.core.cluster.mapping import cluster_mapper, on_cluster, spread_map
from weka_impute.imputers import methods

IRIS = read(SAMPLES / "iris.arff")
HOLED = inject(IRIS, 0.2)
WEKA = "supervised --numeric-classifier weka.classifiers.trees.REPTree"
COMPARISON = {"methods": ["mean-mode", "svd", WEKA], "repeats": 3, "folds": 2, "classifiers": ["J48"]}


@pytest.fixture(scope="module")
def processes(tmp_path_factory):
    with ExitStack() as stack:
        yield Processes(tmp_path_factory.mktemp("cluster"), stack)


@pytest.fixture
def cluster(processes):
    processes.replenish()
    return processes


@pytest.fixture
def submitted(monkeypatch):
    """A list that grows with each task sent, to tell a run on the cluster from a local one."""
    tasks, submit = [], connection.Cluster._submit
    monkeypatch.setattr(connection.Cluster, "_submit", lambda *words: tasks.append(1) or submit(*words))
    return tasks


def figures(comparison):
    assert not comparison.failures
    return [replace(method, seconds=0) for method in comparison.methods], comparison.accuracies


def run(*words):
    assert main([str(word) for word in words]) == 0


def test_tasks_run_on_both_workers_and_come_back_in_order(cluster):
    with on_cluster(cluster.address):
        found = spread_map(lambda n: (n, os.getpid(), time.sleep(0.02 * (n % 3))), range(20), 1, "Counting")
    assert [n for n, *_ in found] == list(range(20))
    assert {process for _, process, _ in found} == {worker.pid for worker in cluster.workers}
    assert cluster_mapper() is None
    for process in (cluster.scheduler, *cluster.workers):
        assert {link.laddr.ip for link in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}


def test_the_address_of_a_worker_is_refused(cluster):
    with (
        pytest.raises(ImputeError, match="no Dask scheduler answers"),
        on_cluster(min(cluster.client.nthreads())),
    ):
        pytest.fail("the block must not begin")


def test_items_are_taken_only_as_workers_come_free(cluster):
    items = iter(range(1000))
    with on_cluster(cluster.client):
        next(cluster_mapper()(abs, items))
    assert next(items) == 8
    assert cluster.client.status == "running"


@pytest.mark.parametrize("error", [ImputeError, TimeoutError, FileNotFoundError])
def test_the_error_of_a_task_comes_back_as_it_is(cluster, error):
    def fail(item):
        raise error("as it is")

    with pytest.raises(error, match=r"^as it is$"), on_cluster(cluster.address):
        spread_map(fail, [1], 1, "Failing")


def test_the_compare_command_gives_the_local_table(cluster, submitted, capsys):
    words = ("compare", SAMPLES / "iris.arff", "--method", "svd", "--classifier", "J48", "--folds", 2)
    words += ("--repeats", 2, "--table", "accuracy")
    run(*words)
    local = capsys.readouterr().out
    run(*words, "--scheduler", cluster.address)
    assert capsys.readouterr().out == local
    assert "J48" in local
    assert len(submitted) == 6


@pytest.mark.parametrize(
    ("method", "grid"),
    [
        ("mlp", {"grid_rules": ["rprop", "lm"], "grid_hidden": [2, 3], "grid_epochs": [2, 5], "starts": 2}),
        ("svm", {"grid_costs": [0.5, 2], "grid_epsilons": [0.1], "kernel": "rbf"}),
    ],
)
def test_a_selection_is_the_local_one_and_keeps_no_address(cluster, submitted, method, grid):
    local = methods()[method](folds=3, **grid).fit(HOLED)
    with on_cluster(cluster.address):
        remote = methods()[method](folds=3, **grid).fit(HOLED)
    assert len(submitted) > 1
    assert remote.selection_ == local.selection_
    assert remote.to_bytes() == local.to_bytes()
    assert b"127.0.0.1" not in pickle.dumps(remote)


def test_the_impute_command_selects_on_the_cluster(cluster, submitted, tmp_path):
    words = ("impute", SAMPLES / "labor.arff", "--method", "mlp", "--grid-rules", "rprop", "--folds", 2)
    words += ("--grid-hidden", "2,3", "--epochs", 3, "--starts", 1)
    for name, more in {"local": (), "remote": ("--scheduler", cluster.address)}.items():
        run(*words, "-o", tmp_path / f"{name}.arff", "--save", tmp_path / name, *more)
    assert (tmp_path / "remote.arff").read_bytes() == (tmp_path / "local.arff").read_bytes()
    assert (tmp_path / "remote").read_bytes() == (tmp_path / "local").read_bytes()
    load(tmp_path / "remote").fit(HOLED)
    assert len(submitted) == 2


def test_a_study_gives_the_local_records_from_files_that_workers_lack(
    cluster, submitted, tmp_path, monkeypatch
):
    def records(name, *more):
        words = ("--data", ".", "--sets", "iris", "--parts", "accuracy", "--percents", 30, "--folds", 2)
        run("study", "irssi", *words, "--methods", "svd", "--classifier", "J48", "-o", name, *more)
        files = (tmp_path / name / "records").iterdir()
        return {path.name: json.loads(path.read_text()) | {"seconds": 0} for path in files}

    shutil.copy(SAMPLES / "iris.arff", tmp_path)
    monkeypatch.chdir(tmp_path)
    assert records("remote", "--scheduler", cluster.address) == records("local", "--jobs", 1)
    assert len(submitted) == 2


def test_the_examples_of_the_manual_run(cluster, submitted, monkeypatch):
    monkeypatch.chdir(ROOT)
    page = (ROOT / "docs" / "cluster.md").read_text(encoding="utf-8")
    for example in re.findall(r"```python\n(.*?)```", page, re.DOTALL):
        exec(example.replace("tcp://127.0.0.1:8786", cluster.address), {})
    assert len(submitted) == 13


def test_each_worker_gets_the_model_once(cluster, tmp_path):
    class Counted(methods()["mean-mode"]):
        def __setstate__(self, state):
            with (tmp_path / "unpacked").open("a") as file:
                print(os.getpid(), file=file)
            vars(self).update(state)

    frame, ballast = to_frame(HOLED), os.urandom(100_000)
    imputer = Counted().fit(frame)
    imputer.ballast = ballast
    filled = imputer.transform(dd.from_pandas(frame, 30))
    assert sum(ballast in cloudpickle.dumps(task) for task in filled.optimize().dask.values()) == 1
    pd.testing.assert_frame_equal(filled.compute(scheduler=cluster.client), imputer.transform(frame))
    unpacked = (tmp_path / "unpacked").read_text().split()
    remote = [process for process in unpacked if int(process) != os.getpid()]
    assert 1 <= len(remote) == len(set(remote))


@pytest.mark.parametrize(("version", "has"), [("0.0.1", "weka-impute 0.0.1"), (None, "no weka-impute")])
def test_a_worker_with_another_version_is_named(cluster, version, has):
    def pretend():
        import weka_impute

        sys.real_package, weka_impute.__version__ = weka_impute, version
        sys.modules["weka_impute"] = version and weka_impute

    def restore(version=__version__):
        sys.modules["weka_impute"], sys.real_package.__version__ = sys.real_package, version

    message = rf"^a Dask worker on .* has {has}: install version {__version__} on every worker"
    filled = methods()["mean-mode"]().fit_transform(dd.from_pandas(to_frame(HOLED), 2))
    with on_cluster(cluster.address):
        cluster.client.run(pretend)  # as if they had joined later
        try:
            with pytest.raises(ImputeError, match=message), on_cluster(cluster.address):
                pytest.fail("the block must not begin")
            with pytest.raises(ImputeError, match=message):
                spread_map(abs, [1], 1, "Failing")
            with pytest.raises(ImportError, match=message):
                filled.partitions[0].compute(scheduler=cluster.client)
        finally:
            cluster.client.run(restore)


def test_a_comparison_with_weka_learners_survives_a_killed_worker(cluster):
    def kill_midway(stage, done, total):
        if (stage, done) == ("comparing", 3):
            kill(cluster.workers[0])

    with on_cluster(cluster.address), progress.listen(kill_midway):
        remote = compare(IRIS, **COMPARISON)
    assert cluster.workers[0].returncode == -signal.SIGKILL
    assert figures(remote) == figures(compare(IRIS, **COMPARISON))


def test_a_frame_filled_by_weka_learners_survives_a_killed_worker(cluster, tmp_path):
    def die_once(part):
        if 70 in part.index and not (tmp_path / "died").exists():
            (tmp_path / "died").write_text(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return part

    frame = to_frame(HOLED)
    lazy = dd.from_pandas(frame, 10)
    imputer = methods()["supervised"]().fit(frame)
    filled = imputer.transform(lazy.map_partitions(die_once, meta=lazy._meta))
    pd.testing.assert_frame_equal(
        filled.compute(scheduler=cluster.client), imputer.transform(frame), check_exact=True
    )
    [victim] = [worker for worker in cluster.workers if worker.pid == int((tmp_path / "died").read_text())]
    assert victim.wait() == -signal.SIGKILL


def test_a_cluster_without_workers_and_a_lost_scheduler_end_the_run(tmp_path, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE_SECONDS", 0)
    with ExitStack() as stack:
        empty = Processes(tmp_path, stack)
        empty.client.close()
        with pytest.raises(ImputeError, match="start one with `dask worker tcp"), on_cluster(empty.address):
            spread_map(abs, [1], 1, "Waiting")
        monkeypatch.setattr(connection, "PATIENCE_SECONDS", 60)
        monkeypatch.setattr(connection, "CONNECT_SECONDS", 2)
        with (
            pytest.raises(ImputeError, match="lost the Dask scheduler"),
            on_cluster(empty.address),
            progress.listen(lambda *_: kill(empty.scheduler)),
        ):
            spread_map(abs, [1], 1, "Waiting")


@pytest.mark.parametrize("silent_server", [False, True])
def test_an_unreachable_scheduler_gives_one_message(silent_server, monkeypatch, capsys):
    monkeypatch.setattr(connection, "CONNECT_SECONDS", 0.2)
    with socket.socket() as port:
        port.bind(("127.0.0.1", 0))
        if silent_server:
            port.listen()
        address = f"127.0.0.1:{port.getsockname()[1]}"
        assert main(["compare", str(SAMPLES / "iris.arff"), "--scheduler", address]) == 1
    [line] = capsys.readouterr().err.splitlines()
    assert f"no Dask scheduler answers at {address}" in line


@pytest.mark.parametrize("address", ["", " ", 8786, "127.0.0.1", "tcp://127.0.0.1:port", "web://127.0.0.1:0"])
def test_a_malformed_address_is_refused(address):
    with (
        pytest.raises(ImputeError, match="give the address that `dask scheduler` prints"),
        on_cluster(address),
    ):
        pytest.fail("the block must not begin")


@pytest.mark.parametrize("words", [[], ["--method", "mlp"]])
def test_a_scheduler_that_would_do_nothing_is_refused(words, capsys):
    assert main(["impute", str(SAMPLES / "iris.arff"), *words, "--scheduler", "unused"]) == 1
    assert "--scheduler goes with --select" in capsys.readouterr().err


def test_without_dask_the_message_names_the_extra():
    script = (
        "import sys; sys.modules.update(dask=None, distributed=None); from weka_impute.cli.main import main;"
        "sys.exit(main(sys.argv[1:]))"
    )
    words = [sys.executable, "-c", script, "compare", SAMPLES / "iris.arff", "--scheduler", "unused"]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 1
    [line] = done.stderr.splitlines()
    assert 'pip install ".[dask]"' in line

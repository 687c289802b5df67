import os
import pickle
from dataclasses import dataclass

import pytest

from tests.support import table_of
from weka_impute import ImputeError, Table
from weka_impute.studies.tasks import Task, matched, process_map, run_tasks

TABLE = table_of(x=[1, 2, None])


@dataclass(frozen=True, eq=False)
class Scale(Task):
    table: Table
    factor: int

    def run(self):
        if self.factor < 0:
            raise ImputeError("negative")
        return {"value": self.table.cells[0, 0] * self.factor, "process": os.getpid()}


def scales(*factors, table=TABLE):
    return [Scale(table, factor) for factor in factors]


def values(log):
    return [record["value"] for record in log.records]


def noting(ran, dies_after=None):
    def mapper(work, tasks):
        for task in tasks:
            if len(ran) == dies_after:
                raise KeyboardInterrupt
            ran.append(task.factor)
            yield work(pickle.loads(pickle.dumps(task)))

    return mapper


def test_an_interrupted_run_goes_on_where_it_stopped(tmp_path):
    with pytest.raises(KeyboardInterrupt):
        run_tasks(scales(1, 2, 3, 4), tmp_path, noting([], dies_after=2))
    ran = []
    assert values(run_tasks(scales(1, 2, 3, 4), tmp_path, noting(ran))) == [1, 2, 3, 4]
    assert ran == [3, 4]


def test_records_of_other_settings_or_other_data_are_not_used(tmp_path):
    run_tasks(scales(1, 2), tmp_path, map)
    assert values(run_tasks(scales(2, 3), tmp_path, map)) == [2, 3]
    assert values(run_tasks(scales(2, table=table_of(x=[5, 2, None])), tmp_path, map)) == [10]


def test_equal_tasks_run_once(tmp_path):
    ran = []
    run_tasks([*scales(1), *scales(1, table=table_of(x=[1, 2, None]))], tmp_path, noting(ran))
    assert ran == [1]


def test_a_damaged_record_is_made_again(tmp_path):
    run_tasks(scales(7), tmp_path, map)
    next(tmp_path.iterdir()).write_text('{"val')
    assert values(run_tasks(scales(7), tmp_path, map)) == [7]


def test_a_failure_ends_nothing_and_is_tried_again(tmp_path):
    log = run_tasks(scales(-1, 2), tmp_path, map)
    assert (values(log), len(log.failures)) == ([2], 1)
    ran = []
    run_tasks(scales(-1, 2), tmp_path, noting(ran))
    assert ran == [-1]


def test_no_task_starts_once_the_time_is_up(tmp_path):
    run_tasks(scales(2), tmp_path, map)
    log = run_tasks(scales(1, 2), tmp_path, process_map(1), minutes=0)
    assert (values(log), log.planned) == ([2], 2)


def test_several_jobs_work_in_other_processes(tmp_path):
    log = run_tasks(scales(1, 2, 3), tmp_path, process_map(2))
    assert values(log) == [1, 2, 3]
    assert os.getpid() not in {record["process"] for record in log.records}


def test_methods_are_compared_only_on_trials_that_all_have_finished():
    records = [{"method": method, "fold": fold} for method, fold in ["a1", "b1", "a2", "c2"]]
    assert matched(records, "ab", "fold") == records[:2]

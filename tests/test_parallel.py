import multiprocessing
import threading

import pytest

from weka_impute.common import progress
from weka_impute.common.parallel import count_jobs, thread_map


def test_results_keep_their_order_and_nested_maps_finish():
    assert thread_map(lambda n: sum(thread_map(abs, range(-n, 0), 3)), range(6), 2) == [0, 1, 3, 6, 10, 15]


def test_no_more_threads_work_at_once_than_were_asked_for():
    assert (
        len(set(thread_map(lambda _: threading.Event().wait(0.005) or threading.get_ident(), range(12), 2)))
        == 2
    )


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda n: 1 / n, [1, 0, 2], 2)


def test_reports_from_threads_reach_the_listener():
    heard = []
    with progress.listen(lambda stage, done, total: heard.append(stage)):
        thread_map(progress.report, ["a", "b"], 2)
    assert sorted(heard) == ["a", "b"]


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_child_gets_threads_of_its_own():
    thread_map(abs, range(4), 2)
    child = multiprocessing.get_context("fork").Process(
        target=thread_map, args=(abs, range(4), 2), daemon=True
    )
    child.start()
    child.join(60)
    assert child.exitcode == 0


def test_negative_jobs_count_back_from_all_cores():
    assert count_jobs(None) == count_jobs(-1) >= count_jobs(-2)
    assert (count_jobs(3), count_jobs(-999)) == (3, 1)

import _thread
import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager

import pytest

from weka_impute.common import progress
from weka_impute.common.parallel import Overlapping, count_jobs, interruptibly, thread_map


def test_results_keep_their_order_and_nested_maps_finish():
    assert thread_map(lambda n: sum(thread_map(abs, range(-n, 0), 3)), range(6), 2) == [0, 1, 3, 6, 10, 15]


def test_as_many_threads_work_at_once_as_were_asked_for():
    pair = threading.Barrier(2, timeout=60)

    def meet(_):
        pair.wait()
        return threading.get_ident()

    assert len(set(thread_map(meet, range(12), 2))) == 2


def test_an_error_in_a_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        thread_map(lambda n: 1 / n, [1, 0, 2], 2)


def test_reports_from_threads_reach_the_listener():
    heard = []
    with progress.listen(lambda stage, done, total: heard.append(stage)):
        thread_map(progress.report, ["a", "b"], 2)
    assert sorted(heard) == ["a", "b"]


@pytest.mark.parametrize(
    "call", [interruptibly, lambda work: thread_map(lambda _: work(), range(2), 2)], ids=["call", "map"]
)
def test_ctrl_c_is_heard_where_it_cannot_end_a_wait(call):
    """`interrupt_main` only sets a flag, as Ctrl-C does on Windows."""
    heard, first, in_time = threading.Event(), threading.Lock(), Future()

    def work():
        if first.acquire(blocking=False):
            heard.wait(0.05)  # until the caller waits
            _thread.interrupt_main()
            in_time.set_result(heard.wait(20))

    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            call(work)
    finally:
        heard.set()
        signal.signal(signal.SIGINT, before)
    assert in_time.result()


@pytest.mark.skipif(not hasattr(os, "fork"), reason="Windows cannot fork")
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


def test_an_overlapping_context_lasts_from_the_first_entry_to_the_last_exit():
    events = []

    @Overlapping
    @contextmanager
    def shared():
        events.append("entered")
        yield len(events)
        events.append("left")

    first, second = ExitStack(), ExitStack()
    assert first.enter_context(shared) == second.enter_context(shared) == 1
    first.close()
    assert events == ["entered"]
    second.close()
    with shared:
        assert events == ["entered", "left", "entered"]

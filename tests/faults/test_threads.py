import threading

import pytest

from tests.faults.processes import python
from weka_impute.common.parallel import interruptibly, thread_map


def test_a_map_that_its_caller_has_left_begins_no_more_nested_work():
    begun, left, ended = threading.Event(), threading.Event(), threading.Event()
    steps = []

    def step(number):
        steps.append(number)
        begun.set()
        left.wait(60)

    def work(fails):
        if fails:
            begun.wait(60)
            raise KeyboardInterrupt
        try:
            thread_map(step, range(5), 1)
        finally:
            ended.set()

    with pytest.raises(KeyboardInterrupt):
        thread_map(work, [True, False], 2)
    left.set()
    assert ended.wait(60)
    assert steps == [0]


def test_long_calls_share_one_thread_and_pass_their_errors_on():
    assert interruptibly(threading.get_ident) == interruptibly(threading.get_ident) != threading.get_ident()
    with pytest.raises(ZeroDivisionError):
        interruptibly(lambda: 1 / 0)


def test_a_call_left_by_ctrl_c_ends_at_its_next_step_and_before_python_does():
    script = """
import signal, threading, time
from weka_impute.common import parallel
signal.signal(signal.SIGINT, signal.default_int_handler)
parallel.PATIENCE = 60
left = threading.Event()

def step(number):
    while number == 0 and not left.wait(0.5):
        signal.pthread_kill(threading.main_thread().ident, signal.SIGINT)
    time.sleep(0.2)
    print(number)

try:
    parallel.interruptibly(lambda: parallel.thread_map(step, range(3), 1))
except KeyboardInterrupt:
    left.set()
"""
    done = python(script)
    assert (done.returncode, done.stdout, done.stderr) == (0, "0\n", "")

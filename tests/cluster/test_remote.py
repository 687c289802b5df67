import subprocess
import sys

OVERLAPPING_TASKS = """
import os, pickle, threading
os.environ["OPENBLAS_NUM_THREADS"] = "2"
import scipy.linalg
from threadpoolctl import threadpool_info
from weka_impute.core.cluster.remote import perform

def limits():
    return {found["num_threads"] for found in threadpool_info() if found["user_api"] == "blas"}

def first():
    begun.set()
    overlapping.wait()

def second():
    overlapping.set()
    thread.join()
    return limits()

before, begun, overlapping = limits(), threading.Event(), threading.Event()
thread = threading.Thread(target=perform, args=[pickle.dumps(first)])
thread.start()
begun.wait()
assert perform(pickle.dumps(second)) == {1}
assert limits() == before
"""


def test_blas_keeps_to_one_thread_until_the_last_task_ends_and_no_longer():
    subprocess.run([sys.executable, "-c", OVERLAPPING_TASKS], check=True)

"""A real `dask scheduler` and two `dask worker` processes, which listen on loopback only."""

import json
import os
import subprocess
import sys
import time

from distributed import Client

from tests.support import ROOT

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
WITHOUT_THE_PACKAGE = "import sys; sys.modules['weka_impute'] = None"


class Processes:
    def __init__(self, folder, stack):
        self._folder, self._stack, self.workers = folder, stack, []
        file = folder / "scheduler.json"
        self.scheduler = self._start(
            "scheduler", "--port", "0", "--scheduler-file", str(file), "--preload", WITHOUT_THE_PACKAGE
        )
        self._wait(lambda: file.exists() and file.read_text().rstrip().endswith("}"))
        self.address = json.loads(file.read_text())["address"]
        self.client = Client(self.address, set_as_default=False)
        stack.callback(self.client.close)

    def replenish(self):
        """Two workers, also after a test has killed one."""
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        while len(self.workers) < 2:
            self.workers.append(self._start("worker", self.address, "--no-nanny", "--nthreads", "2"))
        self._wait(lambda: len(self.client.nthreads()) == 2)

    def _start(self, *words):
        """In a folder of their own, where the tests' relative paths lead nowhere."""
        with (self._folder / "log").open("ab") as log:
            process = subprocess.Popen(
                [sys.executable, "-m", "dask", *words, *LOOPBACK],
                cwd=self._folder,
                env=os.environ | {"PYTHONPATH": str(ROOT), "DASK_TEMPORARY_DIRECTORY": str(self._folder)},
                stdout=log,
                stderr=log,
            )
        self._stack.callback(kill, process)
        return process

    def _wait(self, ready):
        end = time.monotonic() + 120
        while not ready():
            alive = all(process.poll() is None for process in (self.scheduler, *self.workers))
            assert alive, (self._folder / "log").read_text()
            assert time.monotonic() < end, (self._folder / "log").read_text()
            time.sleep(0.05)


def kill(process):
    process.kill()
    process.wait()

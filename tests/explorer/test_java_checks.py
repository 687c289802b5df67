"""Runs the JUnit classes of java_ext/checks against the installed package."""

import os
import re
import shutil
import subprocess

import pytest

from tests.explorer.weka import every_weka, needs_build

pytestmark = needs_build


def passed(report):
    return int(re.search(r"^OK \((\d+) tests\)", report, re.MULTILINE)[1])


@pytest.fixture
def display():
    ready, announce = os.pipe()
    command = ["Xvfb", "-displayfd", str(announce), "-screen", "0", "1280x900x24", "-nolisten", "tcp"]
    with subprocess.Popen(command, pass_fds=[announce]) as server, os.fdopen(ready) as number:
        os.close(announce)
        yield f":{number.readline().strip()}"
        server.terminate()


@every_weka
def test_wekas_own_filter_tests_and_our_checks_of_editors_and_data_pass(weka, version):
    report = weka.junit(
        "ImputeFilterCheck", "InjectFilterCheck", "EditorsCheck", "DataCheck", version=version
    )
    assert passed(report) >= 55


def test_one_worker_serves_all_and_its_failures_are_explained(weka):
    assert passed(weka.junit("WorkerCheck")) >= 9


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="Xvfb is not installed")
def test_the_real_explorer_edits_applies_stops_and_explains(weka, display):
    assert passed(weka.junit("ExplorerCheck", DISPLAY=display)) >= 3

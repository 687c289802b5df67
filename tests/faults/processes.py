"""Runs the command, or a script, in a process of its own."""

import os
import subprocess
import sys

from tests.support import ROOT

COMMAND = [sys.executable, "-m", "weka_impute"]


def run(words, environment=None, **settings):
    environment = os.environ | {"PYTHONPATH": str(ROOT)} | (environment or {})
    settings = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | settings
    return subprocess.run(words, env=environment, encoding="utf-8", timeout=240, **settings)


def python(script, **environment):
    return run([sys.executable, "-c", script], environment)


def messages(done):
    """Standard error's lines, without the one with which Java acknowledges its options."""
    return [line for line in done.stderr.splitlines() if not line.startswith("Picked up ")]

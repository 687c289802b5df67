"""With WEKA_IMPUTE_NO_SKIPS set, as in CI, a test that would be skipped fails."""

import os

import pytest


def _refuse_skip(report):
    if report.skipped and os.environ.get("WEKA_IMPUTE_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no test may be skipped here: {report.longrepr}"
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _refuse_skip((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _refuse_skip((yield))

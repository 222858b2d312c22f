"""A pytest plugin that tells Needle when each test starts, and what comes of it."""

import json
import os
from typing import Any, Iterator, List

import pytest

# A pytest that a test starts, and a worker of xdist, must not report too.
REPORT = os.environ.pop("NEEDLE_REPORT", None)
# Tests may replace either of these.
_open, _dumps = open, json.dumps


def tell(test: str, outcome: str, detail: str = "") -> None:
    if REPORT:
        with _open(REPORT, "a", encoding="utf-8") as file:
            file.write(_dumps({"id": test, "name": test, "outcome": outcome, "detail": detail}) + "\n")


def assertion(report: Any) -> str:
    crash = getattr(report.longrepr, "reprcrash", None)
    return f"{crash.path}:{crash.lineno}: {crash.message}" if crash else str(report.longrepr)


@pytest.hookimpl(hookwrapper=True)
def pytest_load_initial_conftests(early_config: Any, args: List[str]) -> Iterator[None]:
    """Turns pytest-cov off, since a threshold would fail a run of part of the suite."""
    if hasattr(early_config.known_args_namespace, "no_cov"):
        early_config.known_args_namespace.no_cov = True
        args.insert(0, "--no-cov")
    yield


def pytest_collectreport(report: Any) -> None:
    if report.skipped:
        tell(report.nodeid, "skipped")


def pytest_runtest_logstart(nodeid: str) -> None:
    tell(nodeid, "started")


def pytest_runtest_logreport(report: Any) -> None:
    if report.skipped and hasattr(report, "wasxfail"):
        tell(report.nodeid, "skipped", "the test is marked xfail, and failed as expected")
    elif report.failed and report.when in ("setup", "teardown"):
        tell(report.nodeid, "broken", "a fixture of the test failed: " + assertion(report).split("\n")[0])
    elif report.failed:
        tell(report.nodeid, "failed", assertion(report))
    elif hasattr(report, "context"):  # a subtest, after which the test goes on
        pass
    elif report.skipped or report.when == "call":
        tell(report.nodeid, report.outcome)

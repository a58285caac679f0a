"""A plugin that leaves each run's results where `report` finds them, so that the matrix needn't run twice.

Under xdist the reports travel from the workers, and only the controller writes.
"""

import json
from collections import defaultdict
from pathlib import Path

import pytest

RESULTS = Path(__file__).parents[2] / "build/conformance"

FOLDERS = {"conformance": "", "provider": "providers/"}
"""The property that marks each kind of cell, and where its results go."""

cells = defaultdict(dict)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if FOLDERS.keys() & dict(item.user_properties):
        report.framework = item.callspec.params.get("framework")
    return report


def pytest_runtest_logreport(report):
    if getattr(report, "framework", None) and (report.when == "call" or not report.passed):
        reason = getattr(report, "wasxfail", None)
        outcome = "xfailed" if reason is not None and report.skipped else report.outcome
        [(kind, place)] = [each for each in report.user_properties if each[0] in FOLDERS]
        cells[FOLDERS[kind] + report.framework][report.nodeid] = place | {
            "outcome": outcome,
            "reason": reason,
        }


def pytest_sessionfinish(session):
    if hasattr(session.config, "workerinput"):
        return
    for name, results in cells.items():
        (RESULTS / name).parent.mkdir(parents=True, exist_ok=True)
        (RESULTS / f"{name}.json").write_text(
            json.dumps([results[test] for test in sorted(results)], indent=1)
        )

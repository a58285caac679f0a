"""Leaves each run's results where `report` finds them, so that the matrix needn't run twice."""

import json
from collections import defaultdict

import pytest

from tests.conformance.report import RESULTS

cells = defaultdict(dict)


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    place = dict(item.user_properties).get("conformance")
    if place and (report.when == "call" or not report.passed):
        reason = getattr(report, "wasxfail", None)
        outcome = "xfailed" if reason is not None and report.skipped else report.outcome
        cells[item.callspec.params["framework"]][item.nodeid] = place | {"outcome": outcome, "reason": reason}
    return report


def pytest_sessionfinish():
    for name, results in cells.items():
        RESULTS.mkdir(parents=True, exist_ok=True)
        (RESULTS / f"{name}.json").write_text(json.dumps(list(results.values()), indent=1))

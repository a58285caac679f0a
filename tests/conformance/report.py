"""Writes the table in docs/conformance.md from the last run's results. With --check, only compares.

Each JSON file in build/conformance is a list of results. A result has `framework`, `row`, `test`,
`mode` ("backend" or "tools"), `transport` ("local" or "http"), `outcome` ("passed", "xfailed" or "failed")
and, if it's an expected failure, `reason`.
"""

import difflib
import json
import sys
from pathlib import Path

from tests.conformance import provider_report
from tests.conformance.frameworks import NAMES
from tests.conformance.results import RESULTS
from troth.testing.conformance import ROWS

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/conformance.md"
MARK = "<!-- `make matrix` writes the rest of this page. -->\n"

WAYS = {"backend": "as backend", "tools": "as tools", "local": "in-process", "http": "over HTTP"}


def read_results(folder=RESULTS):
    runs = {path.stem: json.loads(path.read_text()) for path in sorted(folder.glob("*.json"))}
    whole = max(len(runs.get(name, ())) for name in NAMES)
    if partial := [name for name in NAMES if len(runs.get(name, ())) < max(whole, len(ROWS))]:
        sys.exit(f"The results for {', '.join(partial)} are missing or partial; run `make matrix`.")
    results = [result for name in sorted(runs, key=lambda name: name not in NAMES) for result in runs[name]]
    results = [each for each in results if each["outcome"] != "skipped"]  # a row that a driver left out
    if failed := {each["framework"] for each in results if each["outcome"] not in ("passed", "xfailed")}:
        sys.exit(f"Conformance tests failed for {', '.join(sorted(failed))}.")
    return results


def render(results):
    lines = ["| Framework | " + " | ".join(map(str, ROWS)) + " | Passed |", "|---" * (len(ROWS) + 2) + "|"]
    limits = []
    for framework in dict.fromkeys(each["framework"] for each in results):
        own = [each for each in results if each["framework"] == framework]
        marks = [mark([each for each in own if each["row"] == row]) for row in ROWS]
        passed = sum(each["outcome"] == "passed" for each in own)
        lines.append(f"| {framework} | {' | '.join(marks)} | {passed} of {len(own)} |")
        limits += limit_lines(framework, own)
    lines += ["", "| Row | Behaviour |", "|---|---|", *(f"| {row} | {text} |" for row, text in ROWS.items())]
    if limits:
        lines += [
            "",
            "## What a framework can't do",
            "",
            "| Framework | Row | Test | Why |",
            "|---|---|---|---|",
        ]
    return "\n".join(["", *lines, *limits, ""])


def mark(cell):
    outcomes = {each["outcome"] for each in cell}
    if "passed" not in outcomes:
        return "no" if cell else "–"
    return "partly" if "xfailed" in outcomes else "✓"


def limit_lines(framework, results):
    limits = {}
    for each in results:
        if each["outcome"] == "xfailed":
            limits.setdefault((each["row"], each["test"], each["reason"]), []).append(each)
    for (row, test, reason), failures in sorted(limits.items()):
        ways = [{each[axis] for each in failures} for axis in ("mode", "transport")]
        only = "".join(f", {WAYS[way.pop()]}" for way in ways if len(way) == 1)
        words = test.removeprefix("test_").replace("_", " ").capitalize()
        yield f"| {framework} | {row} | {words}{only} | {' '.join(reason.split())} |"


def main():
    page = PAGE.read_text()
    fresh = page.partition(MARK)[0] + MARK + render(read_results()) + provider_report.render()
    if "--check" not in sys.argv:
        PAGE.write_text(fresh)
    elif fresh != page:
        changes = difflib.unified_diff(page.splitlines(), fresh.splitlines(), "page", "results", lineterm="")
        sys.exit("\n".join([*changes, "docs/conformance.md is out of date; run `make matrix`."]))


if __name__ == "__main__":
    main()

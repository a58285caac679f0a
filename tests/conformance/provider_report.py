"""The providers' table in docs/conformance.md.

A result has `framework`, `provider`, `style` ("arun" or "astream"), `control` (whether it ran without Troth),
`outcome`, `reason` and, if the adapter turned the setting down, `note`.
"""

import json
import sys

from tests.conformance.frameworks import NAMES
from tests.conformance.results import RESULTS
from troth.testing.conformance import PROVIDERS

STYLES = {"arun": "plain", "astream": "streamed"}

LEGEND = """Each cell is one conversation through the framework's own client, plain and streamed, against
[a scripted server](testing.md) with that provider's rules. "–" means that no such client is tested, and
"client" that it fails without Troth too. "refused" and "unchained" mean that the adapter refuses chaining
with an error, or turns it off with a warning."""


def read_results(name):
    path = RESULTS / "providers" / f"{name}.json"
    results = json.loads(path.read_text()) if path.exists() else []
    if len(results) < 2 * len(STYLES) * len(PROVIDERS):
        sys.exit(f"The provider results for {name} are missing or partial; run `make matrix`.")
    if any(each["outcome"] == "failed" for each in results):
        sys.exit(f"Provider tests failed for {name}.")
    return results


def render():
    lines = ["| Framework | " + " | ".join(PROVIDERS.values()) + " |", "|---" * (len(PROVIDERS) + 1) + "|"]
    failures = []
    others = sorted({path.stem for path in (RESULTS / "providers").glob("*.json")} - {*NAMES})  # TypeScript's
    for results in map(read_results, [*NAMES, *others]):
        cells = [[each for each in results if each["provider"] == provider] for provider in PROVIDERS]
        lines.append(f"| {results[0]['framework']} | {' | '.join(map(mark, cells))} |")
        failures += [line for cell in cells for line in failure_lines(cell)]
    if failures:
        lines += ["", "| Framework | Provider | Fault in | Why |", "|---|---|---|---|", *failures]
    return "\n".join(["", "## Providers", "", LEGEND, "", *lines, ""])


def mark(cell):
    marks = {
        word: style_mark([each for each in cell if each["style"] == style]) for style, word in STYLES.items()
    }
    if len(set(marks.values())) == 1:
        return marks["plain"]
    return ", ".join(f"{word}: {one}" for word, one in marks.items())


def style_mark(pair):
    with_troth, control = sorted(pair, key=lambda each: each["control"])
    if control["outcome"] != "passed":
        return "client" if control["outcome"] == "xfailed" else "–"
    return with_troth.get("note", "✓") if with_troth["outcome"] == "passed" else "no"


def failure_lines(cell):
    failed = [each for each in cell if each["outcome"] == "xfailed"]
    for each in {each["reason"]: each for each in failed}.values():
        fault = "the client" if each["control"] else "the adapter"
        yield f"| {each['framework']} | {PROVIDERS[each['provider']]} | {fault} | {each['reason']} |"

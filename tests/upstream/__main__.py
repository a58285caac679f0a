"""Runs the frameworks' own tests against Troth's classes: `make test-upstream`, or `ONLY=crewai`."""

import json
import os
import subprocess
import sys
import tarfile
from collections import Counter
from pathlib import Path

from tests.upstream.suites import SUITES

ROOT = Path(__file__).parents[2]
BUILD = ROOT / "build/upstream"
TOOLS = BUILD / "tools"


def run(python, *arguments, **options):
    paths = [TOOLS, Path(__file__).with_name("plugin"), *os.environ.get("PYTHONPATH", "").split(os.pathsep)]
    # Not this repository's root: the source packages have a `tests` of their own.
    path = os.pathsep.join(str(each) for each in paths if each and each != str(ROOT))
    environment = {**os.environ, "PYTHONPATH": path, **options.pop("env", {})}
    return subprocess.run([python, *arguments], env=environment, text=True, **options)


def source_of(python, distribution):
    """The unpacked source package of the installed version."""
    program = f"from importlib.metadata import version; print(version({distribution!r}))"
    version = run(python, "-c", program, capture_output=True, check=True).stdout.strip()
    folder = BUILD / f"{distribution.replace('-', '_')}-{version}"
    archive = Path(f"{folder}.tar.gz")
    if not archive.exists():
        options = ("--quiet", "--no-deps", "--no-binary", distribution, "--dest", BUILD)
        run(python, "-m", "pip", "download", *options, f"{distribution}=={version}", check=True)
    if not folder.exists():
        with tarfile.open(archive) as files:
            files.extractall(BUILD, filter="data")
    return folder


def check(name, suite):
    """Prints the counts, and returns whether the failures are exactly the known ones."""
    python = ROOT / suite.environment / "bin/python"
    folder, report = source_of(python, suite.distribution), BUILD / f"{name}.json"
    report.unlink(missing_ok=True)
    plugins = ("-p", "troth.testing.plugin", "-p", "troth_swap")
    options = ("-q", "--tb=short", "-c", os.devnull, "--rootdir=.", "--confcutdir=.", "--asyncio-mode=auto")
    settings = {
        "TROTH_SUITE": name,
        "TROTH_REPORT": str(report),
        "CREWAI_STORAGE_DIR": str(BUILD / "storage"),
    }
    with (BUILD / f"{name}.log").open("w") as log:
        arguments = ("-m", "pytest", *plugins, *options, *suite.files)
        status = run(python, *arguments, cwd=folder, env=settings, stdout=log, stderr=log).returncode
    passed = json.loads(report.read_text()) if report.exists() else {}
    if status > 1 or not passed:
        print(f"{folder.name}: the tests did not run; see {log.name}")
        return False
    reasons = {test: reason for reason, tests in suite.known.items() for test in tests.split()}
    failed = [test.rpartition("::")[2].partition("[")[0] for test, ok in passed.items() if not ok]
    print(f"{folder.name}: {len(passed) - len(failed)} of {len(passed)} pass")
    for reason, count in Counter(reasons[test] for test in failed if test in reasons).items():
        print(f"  {count}: {reason}")
    surprises = sorted(reasons.keys() ^ set(failed))
    for test in surprises:
        print(f"  {test} {'no longer fails' if test in reasons else 'FAILS'}; see {log.name}")
    return not surprises


def main(names):
    if unknown := set(names) - SUITES.keys():
        sys.exit(f"There is no suite {min(unknown)!r}; choose from {', '.join(SUITES)}.")
    results = [check(name, SUITES[name]) for name in names or SUITES]
    sys.exit(not all(results))


if __name__ == "__main__":
    main(sys.argv[1:])

"""Installs Troth in each way that a newcomer might, and uses it. It needs a package index.

Arguments pick checks: an extra ("adk", "core"), a way ("lowest") or both ("adk/lowest"). The wheel is
built from the working tree, while the git URL and the clone hold only what is committed.
"""

import shutil
import sys
import textwrap
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.install.checks import CHECKS
from tests.install.sandbox import ROOT, UV, Failed, Sandbox, Skipped, run


def choose(words):
    names_of = {name: {name, *name.split("/")} for name in CHECKS}
    if unknown := set(words).difference(*names_of.values()):
        sys.exit(f"There is no check {', '.join(sorted(unknown))}. Choose from: {' '.join(CHECKS)}")
    return [name for name in CHECKS if not words or names_of[name].intersection(words)]


def attempt(name, folder, wheel):
    # Always the same path, so that one check's bytecode serves the next.
    box = Sandbox(folder / "box", bytecode=str(folder / "bytecode"))
    try:
        return "ok", CHECKS[name](box, wheel) or ""
    except Skipped as reason:
        return "skipped", str(reason)
    except Failed as error:
        return "FAILED", "\n" + textwrap.indent(str(error), "    ")
    finally:
        shutil.rmtree(box.folder)


def main(words):
    if not UV:
        sys.exit("uv isn't on PATH; run `make check-install`, which fetches it.")
    names, outcomes = choose(words), Counter()
    with TemporaryDirectory(prefix="troth-install-") as folder:
        run(UV, "build", "--quiet", "--out-dir", folder, cwd=ROOT)  # by way of the sdist
        [wheel] = Path(folder).glob("*.whl")
        for name in names:
            outcome, detail = attempt(name, Path(folder), wheel)
            outcomes[outcome] += 1
            print(f"{name:<24} {outcome:<8} {detail}".rstrip(), flush=True)
    print(", ".join(f"{count} {outcome}" for outcome, count in outcomes.items()))
    return "FAILED" in outcomes


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))

"""A history of years, and many users in turn, against the release. Each case is a process, timed by its CPU.

The release builds the stores, since its reader is the quicker, and each side works on its own copy.
"""

import json
import logging
import os
import resource
import shutil
import statistics
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks._chats import ROOT, release_path, turns
from benchmarks.timing import compare

LONG, SHORT, USERS = 20_000, 2_000, 24
BATCH, SAMPLES, OPENINGS = 100, 100, 3
QUESTION = "Any ideas for my pottery class this weekend?"


def cpu(call, *arguments):
    start = process_time()
    call(*arguments)
    return process_time() - start


def build(memory, path, users, count):
    for user in range(int(users)):
        texts = turns(int(count), start=user * BATCH)
        with memory(path, user_id=f"user {user}") as one:
            for start in range(0, len(texts), BATCH):
                one.remember([{"role": "user", "content": text} for text in texts[start : start + BATCH]])


def open_and_turn(memory, path):
    with memory(":memory:", user_id="warm-up") as one:  # so that imports aren't counted
        one.remember("I moved to Oslo. Is it far?")
        one.recall("city")
    peak, start = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss, process_time()
    with memory(path, user_id="user 0") as one:
        one.remember(QUESTION)
        one.recall(QUESTION)
        return process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak


def warm_turns(memory, path):
    with memory(path, user_id="user 0") as one:
        one.recall(QUESTION)
        texts = turns(LONG)[:: LONG // SAMPLES]
        times = [(cpu(one.remember, f"{text} Anyway."), cpu(one.recall, text)) for text in texts]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def users_in_turn(memory, path):
    """The mean of the second and third rounds."""
    with memory(path, user_id="user 0") as one:
        users = [one.for_user(f"user {user}") for user in range(USERS)]
        times = [cpu(user.recall, text) for text in turns(3, start=BATCH) for user in users]
    return statistics.mean(times[USERS:])


def run(python_path, case, *arguments):
    environment = {**os.environ, "PYTHONPATH": python_path}
    command = [sys.executable, "-m", "benchmarks.years", case.__name__, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def measure(python_path, folder):
    first = run(python_path, open_and_turn, folder / "long.db")
    openings = [run(python_path, open_and_turn, folder / "long.db") for _ in range(OPENINGS)]
    seconds, peak = map(statistics.median, zip(*openings, strict=True))
    remember, recall = run(python_path, warm_turns, folder / "long.db")
    return {
        "first": first[0],
        "open": seconds,
        "peak": peak,
        "remember": remember,
        "recall": recall,
        "short remember": run(python_path, warm_turns, folder / "short.db")[0],
        "users": run(python_path, users_in_turn, folder / "users.db"),
    }


def main():
    with TemporaryDirectory() as name:
        release, built = release_path(Path(name, "release")), Path(name, "built")
        built.mkdir()
        for file, users, count in (("long.db", 1, LONG), ("short.db", 1, SHORT), ("users.db", USERS, SHORT)):
            run(release, build, built / file, users, count)
        ours = measure(str(ROOT / "core/src"), shutil.copytree(built, Path(name, "ours")))
        theirs = measure(release, built)
    for what, figure, at_most in (
        ("Open and one turn at 20,000 messages / the release", "open", 0.2),
        ("The same, with no snapshot yet", "first", 0.2),
        ("remember at 20,000 / the release", "remember", 0.5),
        ("A warm recall at 20,000 / the release", "recall", 1),
        ("A recall, 24 users of 2,000 in turn / the release", "users", 0.2),
    ):
        compare(what, ours[figure], theirs[figure], at_most)
    compare("remember at 20,000 / at 2,000", ours["remember"], ours["short remember"], 1.3)
    unit = 2**20 if sys.platform == "darwin" else 2**10
    print(f"Peak memory added: {ours['peak'] / unit:.0f} MiB; the release, {theirs['peak'] / unit:.0f} MiB")


if __name__ == "__main__":
    from troth import Memory

    logging.disable(logging.WARNING)
    print(json.dumps(globals()[sys.argv[1]](Memory, *sys.argv[2:])))

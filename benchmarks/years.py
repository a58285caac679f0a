"""A history of years, and many users in turn, against the release. Each case is a process, timed by its CPU.

The release builds the stores once, into build/bench, and each version works on its own copy.
"""

import json
import logging
import os
import shutil
import statistics
import subprocess
import sys
import zlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from time import process_time

from benchmarks._chats import turns
from benchmarks._release import CACHE, COMMIT, ROOT, building, python_path, release_tree
from benchmarks.timing import compared, cpu_time, mebibytes, peak_memory, table

LONGEST, LONG, SHORT, USERS = 200_000, 20_000, 2_000, 24
BATCH, SAMPLES, OPENINGS = 1000, 100, 3
OFFSET = 100
"""How far into the chat text each user starts after the one before."""
STORES = {"long.db": (1, LONG), "users.db": (USERS, SHORT), "short.db": (1, SHORT)}
QUESTION = "Any ideas for my pottery class this weekend?"


def build(memory, path, users, count, role):
    for user in range(int(users)):
        texts = turns(int(count), start=user * OFFSET)
        with memory(path, user_id=f"user {user}") as one:
            for start in range(0, len(texts), BATCH):
                one.remember([{"role": role, "content": text} for text in texts[start : start + BATCH]])


def open_and_turn(memory, path):
    """The CPU time, and the peak memory that it adds."""
    with memory(":memory:", user_id="warm-up") as one:  # so that imports aren't counted
        one.remember("I moved to Oslo. Is it far?")
        one.recall("city")
    peak, start = peak_memory(), process_time()
    with memory(path, user_id="user 0") as one:
        one.remember(QUESTION)
        one.recall(QUESTION)
        return process_time() - start, peak_memory() - peak


def warm_turns(memory, path):
    """The median `remember`, and the median `recall`."""
    with memory(path, user_id="user 0") as one:
        one.recall(QUESTION)
        texts = turns(LONG)[:: LONG // SAMPLES]
        times = [(cpu_time(one.remember, f"{text} Anyway."), cpu_time(one.recall, text)) for text in texts]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def users_in_turn(memory, path):
    """The mean recall of the second and third rounds."""
    with memory(path, user_id="user 0") as one:
        users = [one.for_user(f"user {user}") for user in range(USERS)]
        times = [cpu_time(user.recall, text) for text in turns(3, start=OFFSET) for user in users]
    return statistics.mean(times[USERS:])


def run(tree, case, *arguments):
    """Runs one of the functions above in a new process, on the Troth in that source tree."""
    environment = {**os.environ, "PYTHONPATH": python_path(tree)}
    environment.pop("TROTH_KEY", None)  # a cached store keeps its key beside it
    command = [sys.executable, "-m", "benchmarks.years", case.__name__, *map(str, arguments)]
    done = subprocess.run(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, check=True)
    return json.loads(done.stdout)


def cached_stores(release):
    recipe = zlib.crc32(json.dumps([COMMIT, STORES, BATCH, OFFSET, turns(LONG)]).encode())
    folder = CACHE / f"histories-{recipe:08x}"
    if not folder.exists():
        with building(folder) as draft, ThreadPoolExecutor(2) as pool:
            list(pool.map(lambda file: run(release, build, draft / file, *STORES[file], "user"), STORES))
    return folder


def measure(tree, folder):
    first, _ = run(tree, open_and_turn, folder / "long.db")
    openings = [run(tree, open_and_turn, folder / "long.db") for _ in range(OPENINGS)]
    seconds, peak = map(statistics.median, zip(*openings, strict=True))
    remember, recall = run(tree, warm_turns, folder / "long.db")
    return {
        "first": first,
        "open": seconds,
        "peak": peak,
        "remember": remember,
        "recall": recall,
        "short remember": run(tree, warm_turns, folder / "short.db")[0],
        "users": run(tree, users_in_turn, folder / "users.db"),
    }


def peak_for(count, folder):
    """These turns are the assistant's. No reader runs on those, so 200,000 are stored in seconds."""
    run(ROOT, build, folder / f"{count}.db", 1, count, "assistant")
    return run(ROOT, open_and_turn, folder / f"{count}.db")[1]


def main():
    release = release_tree()
    stores = cached_stores(release)
    with TemporaryDirectory() as name:
        ours = measure(ROOT, shutil.copytree(stores, Path(name, "ours")))
        theirs = measure(release, shutil.copytree(stores, Path(name, "theirs")))
        cases = {
            "open": "Open, `remember` and `recall`, at 20,000 messages",
            "first": "The same the first time, with no snapshot yet",
            "remember": "`remember` at 20,000 messages",
            "recall": "A warm `recall` at 20,000 messages",
            "users": "A `recall`, with 24 users of 2,000 messages in turn",
        }
        rows = [compared(what, ours[figure], theirs[figure]) for figure, what in cases.items()]
        rows.append(
            compared("Peak memory added by opening and one turn", ours["peak"], theirs["peak"], mebibytes)
        )
        table(["Long history", "This version", "Release 0.1", "Ratio"], rows)
        peaks = [peak_for(count, Path(name)) for count in (LONGEST, LONG)]
    print()
    rows = [
        compared("`remember`, at 20,000 messages and at 2,000", ours["remember"], ours["short remember"]),
        compared("Peak memory, at 200,000 turns and at 20,000", *peaks, mebibytes),
    ]
    table(["Ten times the history", "Longer", "Shorter", "Ratio"], rows)


if __name__ == "__main__":
    from troth import Memory

    logging.disable(logging.WARNING)
    print(json.dumps(globals()[sys.argv[1]](Memory, *sys.argv[2:])))

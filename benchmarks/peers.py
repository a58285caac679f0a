"""Troth beside bare SQLite and four peers, on the same facts. SIZES=1000,100000 picks other sizes."""

import os
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from benchmarks._release import CACHE
from benchmarks.systems.chart import chart
from benchmarks.systems.remote import SYSTEMS, Failed, Remote, install
from benchmarks.systems.stand_in import stand_in
from benchmarks.timing import once, show, table

SIZES = [int(size) for size in os.environ.get("SIZES", "10000").split(",")]
MAIN_SIZE = 10_000
SEEDING_CAP = 300  # seconds
TURNS, CALLS_A_TURN, SECONDS_A_TURN = 10, 100, 0.2
OPERATIONS = ("replace", "get", "search", "search, common word")


def seed(name, folder, url, facts):
    with Remote(name, folder, url, SEEDING_CAP) as system:
        seconds = once(lambda: system.seed(facts))
        system.close()
    return {"seeding": seconds, "bytes": sum(file.stat().st_size for file in folder.rglob("*")) / facts}


def cold_start(name, folder, url):
    start = time.perf_counter()
    with Remote(name, folder, url) as system:
        system.samples("search" if "search" in system.methods else "get", 1, 1, 0)
        seconds = time.perf_counter() - start
        system.close()
    return seconds


def time_operations(names, operations, folder, url, facts):
    """Each system's medians, 95th percentiles and peak memory.

    The systems take turns, so that a busy moment hits all alike.
    """
    figures, times = {name: {} for name in names}, defaultdict(list)
    with ExitStack() as stack:
        systems = {name: stack.enter_context(Remote(name, folder / name, url)) for name in names}
        for operation in operations:
            able = {name: one for name, one in systems.items() if operation.split(",")[0] in one.methods}
            for system in able.values():
                system.samples(operation, facts, 1, 0)  # warms it
            for _ in range(TURNS):
                for name, system in able.items():
                    times[name, operation] += system.samples(operation, facts, CALLS_A_TURN, SECONDS_A_TURN)
        for name, system in systems.items():
            figures[name]["memory"] = system.close()
    for (name, operation), samples in times.items():
        figures[name][operation] = statistics.median(samples)
        figures[name][operation, "p95"] = statistics.quantiles(samples, n=20, method="inclusive")[-1]
    return figures


def measure(names, folder, url, facts):
    figures = {}
    for name in names:
        try:
            figures[name] = seed(name, folder / name, url, facts)
        except Failed as failure:
            print(f"{name} at {facts:,} facts: {failure}")
    starts = [{name: cold_start(name, folder / name, url) for name in figures} for _ in range(3)]
    # Writes go last, so that every search sees the same facts.
    for name, times in time_operations(figures, OPERATIONS[::-1], folder, url, facts).items():
        figures[name] |= times | {"start": statistics.median(start[name] for start in starts)}
    return figures


def row(name, figures):
    timed = [
        f"{show(figures[one])} ({show(figures[one, 'p95'])})" if one in figures else "–" for one in OPERATIONS
    ]
    sizes = [f"{figures['memory'] / 1e6:.0f} MB", f"{figures['bytes']:,.0f}"]
    return [name, *timed, show(figures["start"]), *sizes]


def main() -> None:
    for environment, _ in SYSTEMS.values():
        install(environment)
    names, by_size = [name for name in SYSTEMS if not name.startswith("Release")], {}
    with stand_in() as url, tempfile.TemporaryDirectory() as parent:
        for facts, next_size in zip(SIZES, [*SIZES[1:], 0], strict=True):
            (folder := Path(parent, str(facts))).mkdir()
            figures = by_size[facts] = measure(names, folder, url, facts)
            shutil.rmtree(folder)
            print(f"\n{facts:,} facts: median (95th percentile)\n")
            headings = ["", *OPERATIONS, "start to first answer", "peak memory", "bytes a fact"]
            table(headings, [row(*pair) for pair in figures.items()])
            names = [name for name in figures if figures[name]["seeding"] * next_size / facts < SEEDING_CAP]
            if slow := [name for name in figures if name not in names]:
                print(f"Left out from here, as loading would take over {SEEDING_CAP} s: {'; '.join(slow)}")
    if figures := by_size.get(MAIN_SIZE):
        panels = {
            heading: {name: own[key] for name, own in figures.items() if key in own}
            for key, heading in {"replace": "Replace a value", "get": "Read one", "search": "Search"}.items()
        }
        path = CACHE / "benchmarks.svg"
        path.write_text(chart(f"Median time at {MAIN_SIZE:,} facts, on a log scale", panels))
        print(f"The chart is in {path}")

"""Troth beside bare SQLite and four peers, on the same facts. SIZES=1000,10000 picks the sizes."""

import os
import shutil
import statistics
import tempfile
import time
from collections import defaultdict
from contextlib import ExitStack
from pathlib import Path

from benchmarks.systems.chart import chart
from benchmarks.systems.remote import ENVIRONMENTS, SYSTEMS, Failed, Remote, install
from benchmarks.systems.stand_in import stand_in
from benchmarks.timing import compare, once, show, table

SIZES = [int(size) for size in os.environ.get("SIZES", "1000,10000,100000").split(",")]
MAIN_SIZE = 10_000
SEEDING_CAP = 120  # seconds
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


def measure(names, folder, url, facts):
    """The systems take turns, so that a busy moment hits all alike."""
    figures = {}
    for name in names:
        try:
            figures[name] = seed(name, folder / name, url, facts)
        except Failed as failure:
            print(f"{name} at {facts:,} facts: {failure}")
    starts = [{name: cold_start(name, folder / name, url) for name in figures} for _ in range(3)]
    with ExitStack() as stack:
        systems = {name: stack.enter_context(Remote(name, folder / name, url)) for name in figures}
        times = defaultdict(list)
        for operation in reversed(OPERATIONS):
            able = {name: one for name, one in systems.items() if operation.split(",")[0] in one.methods}
            for system in able.values():
                system.samples(operation, facts, 1, 0)  # warms it
            for _ in range(TURNS):
                for name, system in able.items():
                    times[name, operation] += system.samples(operation, facts, CALLS_A_TURN, SECONDS_A_TURN)
        for (name, operation), samples in times.items():
            figures[name][operation] = statistics.median(samples)
            figures[name][operation, "p95"] = statistics.quantiles(samples, n=20, method="inclusive")[-1]
        for name, system in systems.items():
            figures[name] |= {"memory": system.close(), "start": statistics.median(s[name] for s in starts)}
    return figures


def row(name, figures):
    timed = [
        f"{show(figures[one])} ({show(figures[one, 'p95'])})" if one in figures else "–" for one in OPERATIONS
    ]
    sizes = [f"{figures['memory'] / 1e6:.0f} MB", f"{figures['bytes']:,.0f}"]
    return [name, *timed, show(figures["start"]), *sizes]


def check_targets(by_size):
    figures = by_size[MAIN_SIZE]
    troth = figures["Troth"]

    def against(what, measured, name, operation, at_most):
        if name in figures:
            compare(f"{what} / {name}'s {operation}", measured, figures[name][operation], at_most)

    against("replace", troth["replace"], "SQLite", "replace", 3)
    for peer in ("SqliteStore", "mempill", "mem0", "Vayl"):
        against("replace", troth["replace"], peer, "replace", 1)
    against("get", troth["get"], "SqliteStore", "get", 1)
    for search in ("search", "search, common word"):
        against(search, troth[search], "SqliteStore", "get", 20)
    for peer, at_most in {"SqliteStore, vectors": 1 / 10, "mem0": 1 / 25}.items():
        against("search with vectors", figures["Troth, vectors"]["search"], peer, "search", at_most)
    against("start", troth["start"], "mem0", "start", 0.5)
    print(f"{troth['bytes']:.0f} bytes a fact (<= 800); peak memory {troth['memory'] / 1e6:.0f} MB (<= 100)")
    if larger := by_size.get(10 * MAIN_SIZE, {}).get("Troth"):
        for what, at_most in {"replace": 1.5, "get": 1.5, "search": 12, "start": 12}.items():
            compare(f"{what} at ten times the facts", larger[what], troth[what], at_most)
        print(f"memory at ten times the facts: {larger['memory'] / troth['memory']:.1f}x (<= 12x)")


def main() -> None:
    for environment, _ in SYSTEMS.values():
        install(environment)
    names, by_size = list(SYSTEMS), {}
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
        check_targets(by_size)
        panels = {
            heading: {name: own[key] for name, own in figures.items() if key in own}
            for key, heading in {"replace": "Replace a value", "get": "Read one", "search": "Search"}.items()
        }
        path = ENVIRONMENTS / "benchmarks.svg"
        path.write_text(chart(f"Median time at {MAIN_SIZE:,} facts, on a log scale", panels))
        print(f"The chart is in {path}")

"""A rendered recall beside a point read, as a space grows. Every fact has the word "plan"."""

import logging
import random
import tracemalloc
from functools import cache
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.bench.timing import compare, medians, once, show
from troth import Claim, Memory

SMALL, LARGE = 1_000, 10_000
DIMENSIONS = 1536


def fill(path, facts):
    with Memory(path, user_id="bench") as memory:
        memory.write([Claim(f"customer {n}", "plan", f"tier {n % 7}") for n in range(facts)])
    return path


def queries(memory, facts):
    """Each call asks about another customer, so that the best match is never one that was just shown."""
    numbers, picks = count(), random.Random(0)

    def after_a_write():
        memory.set(f"customer {picks.randrange(facts)}", "plan", f"offer {next(numbers)}")
        return lambda: memory.recall(f"Which plan is customer {picks.randrange(facts)} on?")

    return {
        "one customer": lambda: memory.recall(f"Which plan is customer {picks.randrange(facts)} on?"),
        "a word in every fact": lambda: memory.recall("plan"),
        "no query": memory.recall,
    }, after_a_write


@cache
def vector_of(text):
    picks = random.Random(text)
    return [picks.random() - 0.5 for _ in range(16)] * (DIMENSIONS // 16)


def main() -> None:
    logging.getLogger("troth").setLevel(logging.ERROR)
    with TemporaryDirectory() as folder:
        paths = {facts: fill(Path(folder) / f"{facts}.db", facts) for facts in (SMALL, LARGE)}
        with Memory(paths[SMALL], user_id="bench") as small, Memory(paths[LARGE], user_id="bench") as large:
            loading, indexing = once(lambda: large.get("customer 1", "plan")), once(large.recall)
            print(f"At {LARGE:,} facts, loading takes {show(loading)}, and the first recall {show(indexing)}")
            cases, after_a_write = queries(large, LARGE)
            cases |= {"get": lambda: large.get("customer 1", "plan")}
            cases |= {"small": queries(small, SMALL)[0]["one customer"]}
            times = medians(cases)
            times["after a write"] = sorted(once(after_a_write()) for _ in range(101))[50]
        point_read, at_small = times.pop("get"), times.pop("small")
        for name, seconds in times.items():
            compare(f"recall, {name} / get", seconds, point_read, at_most=20)
        compare(f"recall at {LARGE:,} facts / at {SMALL:,}", times["one customer"], at_small, at_most=12)

        with Memory(paths[LARGE], user_id="bench") as memory:
            memory.get("customer 1", "plan")
            tracemalloc.start()
            memory.recall("plan")
            print(f"The index takes {tracemalloc.get_traced_memory()[0] // LARGE:,} bytes a fact")
            tracemalloc.stop()

        with Memory(paths[LARGE], user_id="bench", embedder=lambda texts: [*map(vector_of, texts)]) as memory:
            memory.recall("plan")
            [seconds] = medians({"": queries(memory, LARGE)[0]["one customer"]}, rounds=100).values()
            print(f"With an instant embedder of {DIMENSIONS:,} dimensions, a recall takes {show(seconds)}")
